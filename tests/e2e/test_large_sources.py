"""Disk and time follow the change to a large source, and commands cannot tell."""

import os
import shutil
import subprocess

import pytest
from agreement import commit_all, git
from harness import FIXRUNNER, Server, make_diff, write_files
from rest_helpers import make_zip, post_zip
from suites import all_runs, show, task, write_suite
from traces import files_in
from trials import output_of

FILES = {f"d{n % 20}/f{n}": f"{n}\n" * 300 for n in range(1200)}
# All that a command can know of its files and their repository, but for times.
LOOK = """set -e
git rev-parse 'HEAD^{tree}'
git diff-index --name-only HEAD
git status --porcelain
git fsck --full --unreachable --no-progress
git tag
find . -path ./.git -prune -o -printf '%p %y %l\\n' | sort | sha1sum
"""
NO_INSTALL = ("--install", "")


@pytest.fixture
def large(sandbox, tmp_path):
    return commit_all(write_files(tmp_path / "large", {**FILES, "look.sh": LOOK}))


def size_of(folder):
    return int(subprocess.check_output(["du", "-sB1", folder]).split()[0])


def look(cli, folder, *flags):
    return output_of(cli.fix(folder, "--test", "sh look.sh", *flags), "initial_test")


def look_in_a_clone(folder):
    clone = folder.parent / "clone"
    shutil.rmtree(clone, ignore_errors=True)
    git(folder, "clone", "--no-local", folder, clone)
    return subprocess.check_output(["sh", "look.sh"], cwd=clone, text=True)


def commit(folder, day=1):
    git(folder, "add", "--all", "--force")
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "."],
        cwd=folder,
        env={**os.environ, "GIT_COMMITTER_DATE": f"2030-01-{day:02} 12:00 +0000"},
        check=True,
    )


@pytest.mark.parametrize("install", ["", "true"], ids=["no install", "one that sees all"])
def test_an_edited_source_takes_little_room_and_is_as_in_a_clone(cli, large, install):
    git(large, "tag", "v1")
    assert look(cli, large, "--install", install) == look_in_a_clone(large)
    whole = size_of(cli.home)

    git(large, "tag", "--delete", "v1")
    (large / "d1/f1").unlink()
    (large / "d2/f2").unlink()
    (large / "d3/f3").chmod(0o755)
    (large / "d4/f4").unlink()
    (large / "d4/f4").symlink_to("f24")
    write_files(large, {"d0/f0": "edited", "d2/f2/-inner *": "1"})
    commit(large)

    assert look(cli, large, "--install", install) == look_in_a_clone(large)
    assert size_of(cli.home) - whole < whole / 4

    write_files(large, {".env": "A=1\n", os.fsdecode(b"odd\xff"): "1"})
    commit(large)
    assert look(cli, large, "--install", install).split()[1:] == look_in_a_clone(large).split()[1:]


def test_each_side_of_a_check_is_committed(cli, large):
    base = look_in_a_clone(large)
    write_files(large, {"d0/f0": "edited"})
    (large / "d1/f1").unlink()
    commit(large)

    run = cli.check(large, *NO_INSTALL, "--test", "sh look.sh", "--confirm", 0, "--hunks", 0)

    shown = {one["stdout"] for attempt in run["attempts"] for one in attempt["commands"]}
    assert shown == {base, look_in_a_clone(large)}


def test_nothing_is_left_of_the_source_that_it_is_laid_over(cli, large):
    write_files(large, {"d0/answer": "the-answer\n"})
    cli.fix(large, *NO_INSTALL, "--test", "true")
    (large / "d0/answer").unlink()

    run = cli.fix(large, *NO_INSTALL, "--test", "grep -rl -e the-answer -e d0/answer .")

    assert output_of(run, "initial_test") == ""
    assert run["attempts"][0]["commands"][0]["exitCode"] == 1


def test_a_file_that_is_no_longer_tracked_is_the_installs_again(cli, large):
    manifest = '{"dependencies": {"ms": "2.1.3"}}'
    write_files(large, {"package.json": manifest, "node_modules/ms/index.js": "exports.own = 1"})
    commit(large)
    flags = ("--install", "npm install", "--test", """node -p 'typeof require("ms")'""")
    assert output_of(cli.fix(large, *flags), "initial_test") == "object\n"
    whole = size_of(cli.home)

    (large / "d1/f1").unlink()
    commit(large)
    assert output_of(cli.fix(large, *flags), "initial_test") == "object\n"
    assert size_of(cli.home) - whole < whole / 4

    shutil.rmtree(large / "node_modules")
    commit(large)
    assert output_of(cli.fix(large, *flags), "initial_test") == "function\n"


def test_in_an_evaluation_no_time_shows_what_a_later_commit_changed(cli, large, tmp_path):
    write_files(large, {"look.sh": "test ! d0/f0 -nt .git/config\n"})
    commit(large, day=1)
    earlier = git(large, "rev-parse", "HEAD").strip()
    write_files(large, {"d0/f0": "fixed"})
    commit(large, day=2)
    shows_nothing = ("--test", "sh look.sh", *NO_INSTALL)
    assert cli.fix(large, *shows_nothing)["verdict"] == "already_passing"
    assert cli.fix(large, "--ref", earlier, *shows_nothing)["verdict"] == "no_patch"

    source = {"path": str(large), "ref": earlier}
    commands = {"install": "", "test": "sh look.sh"}
    suite = write_suite(tmp_path / "suite", [task("one", source=source, commands=commands)])
    result = cli.run("eval", suite, "--engine", "none")

    assert show(cli, all_runs(cli)[0]["id"])["verdict"] == "already_passing", result.stderr


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(cli, large):
    cli.fix(large, *NO_INSTALL, "--test", "true")
    before = (large / "d0/f0").stat()
    write_files(large, {"d0/f0": "x\n" * 300})
    os.utime(large / "d0/f0", ns=(before.st_atime_ns, before.st_mtime_ns))

    run = cli.fix(large, *NO_INSTALL, "--test", "head -n 1 d0/f0")

    assert output_of(run, "initial_test") == "x\n"


@pytest.mark.parametrize("loss", ["gc", "a cut source", "a cut note"])
def test_a_folder_is_sent_whole_when_its_last_upload_is_lost(cli, large, loss):
    cli.fix(large, *NO_INSTALL, "--test", "true")
    if loss == "gc":
        cli.run("gc", "--older-than", 0)
    else:
        (cut,) = files_in(cli.home / ("uploads" if loss == "a cut source" else "sent"))
        os.truncate(cut, cut.stat().st_size // 2)
    (large / "d9/f989").unlink()
    commit(large)

    assert look(cli, large, *NO_INSTALL) == look_in_a_clone(large)


def test_a_fix_is_applied_to_a_file_that_was_not_sent_again(cli, large):
    flags = (*NO_INSTALL, "--test", "grep -q fixed d0/f0")
    cli.fix(large, *flags)

    run = cli.fix(large, *flags, "--apply", patch=make_diff(FILES, {"d0/f0": "fixed\n"}))

    assert (run["exitCode"], (large / "d0/f0").read_text()) == (0, "fixed\n")


@pytest.mark.parametrize("name", ["folder/data", "source.zip"])
def test_a_source_past_the_limit_is_refused_before_it_is_stored(cli, tmp_path, name):
    huge = write_files(tmp_path, {name: "PK"}) / name
    os.truncate(huge, 3 << 30)
    source = tmp_path / name.split("/")[0]

    # No process may write more than 64 MiB to a file.
    result = subprocess.run(
        ["prlimit", f"--fsize={64 << 20}", FIXRUNNER, "fix", source, "--test", "true"],
        env=cli.env,
        capture_output=True,
        text=True,
        check=False,
    )

    assert result.returncode == 2
    assert "2 GiB" in result.stderr


def test_past_the_cap_unused_sources_go_and_then_uploads_are_refused(tmp_path):
    def noise():
        return {"data": os.urandom(1_500_000)}

    with Server(tmp_path / "home", UPLOAD_ROOT_MB="4") as server:
        kept = post_zip(server, make_zip(noise())).json()["uploadId"]
        for number in range(3):
            folder = write_files(tmp_path / str(number), noise())
            assert server.cli.fix(folder, *NO_INSTALL, "--test", "true")["exitCode"] == 0
        assert post_zip(server, make_zip(noise())).status == 201

        refused = post_zip(server, make_zip(noise()))

        assert refused.status == 507
        assert "UPLOAD_ROOT_MB" in refused.json()["error"]
        commands = {"install": False, "test": ["node", "-e", "fs.statSync('data')"]}
        run_id = server.start_run(source={"type": "upload", "uploadId": kept}, commands=commands)
        assert server.wait_run(run_id)["verdict"] == "already_passing"
