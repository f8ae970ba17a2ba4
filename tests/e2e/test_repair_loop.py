"""How a run ends, for each thing that its commands and its patch can do."""

import subprocess
from pathlib import Path

import pytest
from harness import SUM_FIX, SUM_PROJECT, make_diff, phases, pids_with, write_files
from traces import assert_stored_nowhere, files_in

IDLE_PATCH = make_diff(SUM_PROJECT, {"sum.js": "// Adds.\n" + SUM_PROJECT["sum.js"]})
NO_INSTALL = ("--install", "")


def outcome(run):
    return run["verdict"], run["status"], run["exitCode"]


def test_a_fix_is_exported_as_a_diff_that_git_applies(cli, project, tmp_path):
    run = cli.fix(project, "--output", tmp_path / "out.diff", patch=SUM_FIX)

    assert outcome(run) == ("fixed", "passed", 0)
    assert (project / "sum.js").read_text() == SUM_PROJECT["sum.js"]
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "apply", tmp_path / "out.diff"], cwd=project, check=True)
    assert outcome(cli.fix(project)) == ("already_passing", "passed", 0)


@pytest.mark.parametrize(
    ("patch", "verdict", "says", "test_runs"),
    [
        (None, "no_patch", "--patch", 1),
        ("\n", "no_patch", "changes nothing", 1),
        ("Just swap the sign.\n", "patch_rejected", "not a unified diff", 1),
        (SUM_FIX.replace("a - b", "a * b"), "patch_rejected", '"sum.js": hunk 1', 1),
        (IDLE_PATCH, "not_fixed", '1 test still fails: "sum.test.js > adds"', 2),
    ],
)
def test_a_patch_that_does_not_help(cli, project, patch, verdict, says, test_runs):
    run = cli.fix(project, *NO_INSTALL, patch=patch)

    assert outcome(run) == (verdict, "failed", 1)
    assert says in run["errorMessage"]
    assert len(run["attempts"]) == test_runs


def test_no_patch_is_asked_for_that_cannot_be_tested(cli, project):
    run = cli.fix(project, *NO_INSTALL, "--max-attempts", "1", patch=SUM_FIX)

    assert outcome(run) == ("not_fixed", "failed", 1)
    assert "No patch was tried: maxAttempts (--max-attempts) is 1" in run["errorMessage"]
    assert (run["attempts"][0]["patch"], run["diff"], run["changedFiles"]) == (None, None, [])


def test_a_failed_install_gives_its_exit_code_and_is_not_cached(cli, project):
    for _ in range(2):
        run = cli.fix(project, "--install", "sh -c 'exit 7'", patch=SUM_FIX)
        assert outcome(run) == ("install_failed", "failed", 1)
        assert "code 7" in run["errorMessage"]
        assert [attempt["cached"] for attempt in run["attempts"]] == [False]


def test_a_given_build_must_pass(cli, project):
    run = cli.fix(project, *NO_INSTALL, "--build", "false", patch=SUM_FIX)

    assert outcome(run) == ("build_failed", "failed", 1)
    assert phases(run)[-2:] == [("after_patch", "passed"), ("build", "failed")]


@pytest.mark.parametrize(
    ("script", "verdict"), [("false", "fixed"), ("grep -q 'a - b' sum.js", "build_failed")]
)
def test_a_detected_build_counts_only_if_the_patch_broke_it(cli, project, script, verdict):
    scripts = f'{{"test": "node --test", "build": "{script}"}}'
    write_files(project, {"package.json": f'{{"scripts": {scripts}}}'})

    run = cli.fix(project, *NO_INSTALL, patch=SUM_FIX)

    assert run["verdict"] == verdict
    assert any("detected build" in text for text in run["warnings"]) == (verdict == "fixed")
    assert [check["kind"] for check in run["attempts"][-1]["checks"]] == ["baseline_build"]


def test_a_program_that_cannot_start_is_no_failing_test(cli, project):
    run = cli.fix(project, "--install", "true", "--test", "no-such-runner", patch=SUM_FIX)

    assert outcome(run) == ("infra_error", "error", 3)
    assert phases(run)[-1] == ("initial_test", "error")
    command = run["attempts"][-1]["commands"][0]
    assert (command["exitCode"], command["signal"]) == (None, None)
    assert "no-such-runner" in command["stderr"]


def test_a_missing_first_program_is_refused_before_any_run(cli, project):
    result = cli.run("fix", project, "--install", "no-such-manager")

    assert result.returncode == 2
    assert "no-such-manager" in result.stderr
    assert files_in(cli.home / "uploads") == []


def test_an_endless_loop_is_an_ordinary_bug_and_leaves_no_process(cli, tmp_path):
    marker = f"{tmp_path}/endless"
    files = {"check.sh": ". ./lib.sh\n", "lib.sh": f"setsid sh -c 'sleep 999; : {marker}' & wait\n"}
    folder = write_files(tmp_path / "loop", files)

    run = cli.fix(
        folder, "--test", "sh check.sh", "--timeout", "2", patch=make_diff(files, {"lib.sh": ":\n"})
    )

    assert run["verdict"] == "fixed"
    assert run["evidence"]["kind"] == "exit_code"
    assert run["attempts"][0]["commands"][0]["timedOut"]
    assert pids_with(marker) == []


def test_a_cut_log_keeps_its_head_and_tail_and_bad_bytes_are_no_error(cli, project):
    script = r"printf 'first\377\376'; yes | head -c 100000000; echo last"

    run = cli.fix(project, *NO_INSTALL, "--test", f'sh -c "{script}"', MAX_STDIO_BYTES="2000")

    command = run["attempts"][0]["commands"][0]
    assert run["verdict"] == "already_passing"
    assert command["truncated"]
    assert command["stdout"].startswith("first\ufffd\ufffdy\n")
    assert command["stdout"].endswith("y\nlast\n")
    assert "truncated at 2000 bytes" in command["stdout"]
    assert len(command["stdout"]) < 2100


def test_commands_get_no_secret_of_the_services(cli, project):
    secrets = {"ACCESS_TOKEN": "s3cret-a", "EXECUTOR_TOKEN": "s3cret-b", "MY_KEY": "s3cret-c"}

    run = cli.fix(project, "--install", "env", "--test", "env", **secrets)

    assert run["verdict"] == "already_passing", run["message"]
    assert ["PATH=" in step["commands"][0]["stdout"] for step in run["attempts"]] == [True, True]
    assert_stored_nowhere(cli, "s3cret")


def test_only_the_last_test_workspace_is_kept(cli, project):
    run = cli.fix(project, patch=SUM_FIX, KEEP_WORKSPACES="true")

    kept = Path(run["keptWorkspace"])
    assert "a + b" in (kept / "sum.js").read_text()
    assert (kept / "sum.test.js").exists()
    assert cli.run("gc", "--older-than", "0s").returncode == 0
    assert not kept.exists()


def test_a_git_url_gives_the_commit_and_none_of_its_history(cli, project):
    def git(*args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
        subprocess.run(["git", *identity, *args], cwd=project, check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("commit", "-m", "bug")
    git("tag", "broken")
    write_files(project, {"sum.js": "module.exports = (a, b) => a + b;\n"})
    git("commit", "-am", "fix")
    url = project.as_uri()

    assert cli.fix(url, *NO_INSTALL)["verdict"] == "already_passing"
    one_commit = (
        "sh -c 'git cat-file --batch-all-objects --batch-check | grep -c commit | grep -x 1'"
    )
    run = cli.fix(url, "--ref", "broken", *NO_INSTALL, "--build", one_commit, patch=SUM_FIX)
    assert run["verdict"] == "fixed"
