"""`fixrunner fix` and the commands that look back at its runs."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import subprocess

import pytest
from harness import FIXRUNNER, SUM_FIX, SUM_PROJECT, make_diff, write_files

QUICK = ("--install", "", "--test", "node --test", "--confirm", "0")
USELESS = make_diff(SUM_PROJECT, {"notes.txt": "no fix\n"})


def run_id(result):
    return re.search(r"Run (\w{8})", result.stderr).group(1)


def on_terminal(cli, *args, **settings):
    ours, theirs = pty.openpty()
    env = {**cli.env, "TERM": "xterm", "NO_COLOR": "", **settings}
    with subprocess.Popen([FIXRUNNER, *map(str, args)], env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_progress_goes_to_stderr_and_the_result_to_stdout(cli, project):
    result = cli.run("fix", "--patch", "-", stdin=SUM_FIX, cwd=project)
    assert result.returncode == 0
    assert re.search(r"test +npm .*detected", result.stderr)
    assert re.search(r"✗ baseline .*exit 1.*\n.*patch.*sum.js\n.*✓ verify", result.stderr)
    assert result.stdout.startswith("fixed: ")
    assert "+module.exports = (a, b) => a + b;" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr


def test_a_failure_shows_its_message_and_writes_nothing(cli, project, tmp_path):
    output = tmp_path / "fix.diff"
    result = cli.run("fix", project, *QUICK, "--patch", "-", "-o", output, "--apply", stdin=USELESS)
    assert result.returncode == 1
    assert result.stdout.startswith("not_fixed: 1 test still fails.\n")
    assert re.search(r"> adds  sum.test.js:4\n.*\n +-1 !== 5\n", result.stdout)
    assert "End of the output" not in result.stdout
    assert not output.exists()
    assert sorted(os.listdir(project)) == sorted(SUM_PROJECT)


def test_apply_writes_the_verified_change(cli, project):
    patch = SUM_FIX + make_diff({}, {"docs/new.txt": "new\n"})
    assert cli.fix(project, *QUICK, "--apply", patch=patch)["exitCode"] == 0
    assert "a + b" in (project / "sum.js").read_text()
    assert (project / "docs/new.txt").read_text() == "new\n"
    assert sorted(os.listdir(project)) == sorted([*SUM_PROJECT, "docs"])


def test_apply_refuses_a_file_that_was_edited_during_the_run(cli, project):
    edit = shlex.join(["sh", "-c", f"echo '// mine' > {project}/sum.js; node --test"])
    flags = ("--install", "", "--test", edit, "--local-isolation", "none", "--apply")
    result = cli.run("fix", project, *flags, "--patch", "-", stdin=SUM_FIX)
    assert result.returncode == 2
    assert '"sum.js" has changed' in result.stderr
    assert (project / "sum.js").read_text() == "// mine\n"


def test_apply_refuses_to_replace_an_ignored_file(cli, project):
    write_files(project, {".gitignore": "local.txt\n", "local.txt": "mine\n"})
    patch = SUM_FIX + make_diff({}, {"local.txt": "theirs\n"})
    result = cli.run("fix", project, *QUICK, "--patch", "-", "--apply", stdin=patch)
    assert result.returncode == 2
    assert '"local.txt" exists' in result.stderr
    assert (project / "sum.js").read_text() == SUM_PROJECT["sum.js"]


def test_a_zip_is_a_source(cli, project, tmp_path):
    archive = shutil.make_archive(tmp_path / "project", "zip", tmp_path, "project")
    assert cli.fix(archive, *QUICK, patch=SUM_FIX)["verdict"] == "fixed"


def test_a_folder_with_a_ref_gives_that_commit(cli, project):
    git = ["git", "-C", project, "-c", "user.name=t", "-c", "user.email=t@example.test"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Break it"]):
        subprocess.run([*git, *words], check=True)
    write_files(project, {"sum.js": "module.exports = (a, b) => a + b;\n"})
    assert cli.fix(project, *QUICK, "--ref", "HEAD")["verdict"] == "no_patch"
    assert cli.fix(project, *QUICK)["verdict"] == "already_passing"


def test_a_folder_that_holds_one_folder_is_not_unwrapped(cli, tmp_path):
    folder = write_files(tmp_path / "outer", {"src/file": ""})
    assert cli.fix(folder, "--test", "test -f src/file")["verdict"] == "already_passing"


def test_the_repositorys_own_env_file_is_not_read(cli, project):
    write_files(project, {".env": "PORT=not a port\n"})
    assert cli.run("fix", "--install", "", "--test", "true", cwd=project).returncode == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--test", "npm ci && npm test"], "sh -c 'npm ci && npm test'"),
        (["--output", "missing/fix.diff"], "missing/fix.diff"),
        (["--limit-memory-mb", "lots"], "LIMIT_MEMORY_MB"),
        (["--server", "http://127.0.0.1:1"], "gRPC address"),
        (["--no-such-flag"], "--no-such-flag"),
        (["no-such-folder"], "no-such-folder"),
    ],
)
def test_bad_usage_exits_2_before_anything_is_made(cli, project, args, cause):
    result = cli.run("fix", "--json", *args, cwd=project)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not cli.home.exists()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["sum.js"], "zip"),
        (["--fixture", "no-such"], "no-such"),
        (["--install", "no-such"], "no-such"),
    ],
)
def test_input_that_the_orchestrator_refuses_makes_no_run(cli, project, args, cause):
    result = cli.run("fix", *args, cwd=project)
    assert result.returncode == 2
    assert cause in result.stderr
    assert json.loads(cli.run("runs", "--json").stdout)["runs"] == []


def test_output_cannot_command_the_terminal(cli, project):
    write_files(project, {"noisy.sh": r"printf '\033]0;title\007\033[2Jvisible\n'; exit 1"})
    args = ("fix", project, "--install", "", "--test", "sh noisy.sh", "--verbose")
    shown = on_terminal(cli, *args)
    assert "\x1b[31m" in shown
    assert shown.count(r"\x1b]0;title\x07visible") == 2
    assert "\x1b]" not in shown
    assert "\x1b[2J" not in shown
    plain = on_terminal(cli, *args, NO_COLOR="1")
    assert (plain.count("visible"), re.findall(r"\x1b\[\d+m", plain)) == (
        shown.count("visible"),
        [],
    )


def test_history_shows_a_run_in_every_form_until_it_is_collected(cli, project):
    fixed = cli.run("fix", project, *QUICK, "--patch", "-", "--json", stdin=SUM_FIX)
    short = run_id(fixed)
    assert re.search(rf"{short} +fixed", cli.run("runs").stdout)
    assert short in cli.run("runs", "--status", "passed").stdout
    failed = cli.run("runs", "--status", "failed")
    assert (failed.returncode, failed.stdout) == (0, "")
    assert re.search(r"baseline.*verify.*\nfixed: ", cli.run("show", short).stdout, re.DOTALL)
    assert cli.run("show", short, "--json").stdout == fixed.stdout
    assert cli.run("show", short, "--diff").stdout == json.loads(fixed.stdout)["diff"]
    assert "keeps zero" in cli.run("show", short, "--logs").stdout
    assert "had already ended: fixed" in cli.run("cancel", short).stdout

    assert "Removed 0 runs" in cli.run("gc").stdout
    assert "Removed 1 run," in cli.run("gc", "--older-than", "0").stdout
    assert cli.run("show", short).returncode == 2


def test_doctor_gives_a_line_for_each_finding(cli, sandbox):
    result = cli.run("doctor")
    assert result.returncode == 0
    assert re.search(r"^ok +sandbox", result.stdout, re.MULTILINE | re.IGNORECASE)


def test_settings_shows_what_is_in_force_but_no_secret(cli):
    write_files(cli.home, {".env": "PORT=1\nHOST=localhost\nLEASE_SECONDS=1\nACCESS_TOKEN=hush\n"})
    shown = cli.run("settings", "--port", "3", PORT="2", LEASE_SECONDS="2").stdout
    for line in ("PORT=3 ", "LEASE_SECONDS=2 ", "HOST=localhost ", "ACCESS_TOKEN=(hidden)"):
        assert line in shown
    assert "hush" not in shown
