"""Commands on a disk that is full, or that fills under them."""

import json
import os
import shutil
import signal

import pytest
from agreement import commit_all
from cluster import adding
from harness import Cli, pids_with, wait_for, write_files
from small_disk import SmallDisk

FULL = "the disk that holds FIXRUNNER_HOME is full"
MEGABYTE = 1 << 20


@pytest.fixture
def disk(sandbox, tmp_path):
    with SmallDisk(tmp_path / "disk") as small:
        yield small


@pytest.fixture
def cli(disk):
    return Cli(disk.path / "home", disk.prefix)


def repair(folder, before="true", install="true"):
    """The arguments of a `fix` with a right patch. `before` is run where the test would pass."""
    test = f"test -e fixed && {before}"
    write_files(folder / "project", {"test.sh": test, "install.sh": install})
    write_files(folder, {"fix.diff": adding("fixed")})
    commands = ["--install", "sh install.sh", "--test", "sh test.sh", "--confirm", "0"]
    return [folder / "project", *commands, "--patch", folder / "fix.diff"]


def verdicts(cli):
    return [run["verdict"] for run in json.loads(cli.run("runs", "--json").stdout)["runs"]]


def lose_reserve(disk):
    """As when another program has taken the room, or an earlier release made the folder."""
    shutil.rmtree(disk.inside / "home/fixrunner.sqlite.reserve")


def pausing():
    """A command that waits, and a function that waits for it and gives its process."""
    seconds = f"998.{os.getpid()}"
    return f"sleep {seconds}", lambda: wait_for(lambda: pids_with(f"sleep\0{seconds}\0"), "it")[0]


@pytest.mark.parametrize("has_reserve", [True, False])
@pytest.mark.parametrize("exhaust", [SmallDisk.fill, SmallDisk.use_up_inodes])
def test_each_command_names_the_disk_and_gc_frees_it(cli, disk, tmp_path, exhaust, has_reserve):
    fix = repair(tmp_path, install="head -c 8000000 /dev/zero >big; touch $(seq 300)")
    assert cli.fix(*fix)["verdict"] == "fixed"
    if not has_reserve:
        lose_reserve(disk)
    said = FULL + (": it is out of inodes" if exhaust is SmallDisk.use_up_inodes else "")
    can_start = has_reserve or exhaust is SmallDisk.fill

    for command, code in [(["runs"], 0), (["fix", *fix], 3)]:
        exhaust(disk)
        result = cli.run(*command)
        assert f"{said} ({cli.home})" in result.stderr
        assert result.returncode == (code if can_start else 3), result.stderr

    exhaust(disk)
    collected = cli.run("gc")
    assert (collected.returncode, collected.stderr) == (0, "")
    assert "Removed 0 runs" in collected.stdout and " 0 snapshots" not in collected.stdout
    assert cli.fix(*repair(tmp_path))["verdict"] == "fixed"
    assert verdicts(cli) == ["fixed", "fixed"]


def test_gc_deletes_a_history_that_is_larger_than_the_reserve(cli, disk, tmp_path):
    loud = repair(tmp_path, before="head -c 3000000 /dev/urandom | base64")
    assert cli.fix(*loud, MAX_STDIO_BYTES="5000000")["verdict"] == "fixed"
    shutil.rmtree(disk.inside / "home/workspaces")
    assert (disk.inside / "home/fixrunner.sqlite").stat().st_size > 6 * MEGABYTE
    disk.fill()

    doctor = cli.run("doctor")
    assert (doctor.returncode, "DATABASE_URL is full" in doctor.stdout) == (1, True)
    assert "user namespaces" not in doctor.stdout
    assert "`--older-than 0` removes recent runs" in cli.run("gc").stdout
    disk.fill()
    collected = cli.run("gc", "--older-than", "0")
    assert ("Removed 1 run," in collected.stdout, collected.stderr) == (True, "")
    assert disk.free_bytes() > 6 * MEGABYTE


def test_a_read_only_disk_is_named(cli, disk):
    assert cli.run("runs").returncode == 0
    disk.set_read_only()
    result = cli.run("gc")
    assert result.returncode == 2
    assert f"the disk that holds FIXRUNNER_HOME is read-only ({cli.home})" in result.stderr


@pytest.mark.parametrize("setting", ["WORKSPACE_ROOT", "DATABASE_URL"])
def test_a_disk_that_fills_during_a_fix_ends_it_with_the_cause(disk, tmp_path, setting):
    cli = Cli(tmp_path / "home", disk.prefix, **{setting: str(disk.path / "place")})
    pause, await_pause = pausing()
    fix = cli.start("fix", *repair(tmp_path, before=f"{{ {pause}; true; }}"), "--json")
    sleeper = await_pause()
    disk.fill()
    if setting == "DATABASE_URL":
        os.kill(sleeper, signal.SIGKILL)
    out, err = fix.communicate(timeout=120)

    run = json.loads(out)
    assert (fix.returncode, run["verdict"]) == (3, "infra_error")
    assert run["message"] == f"the disk that holds {setting} is full"
    assert f"({disk.path / 'place'})" in err
    assert verdicts(cli) == ["infra_error"]


@pytest.mark.parametrize("how", [None, signal.SIGTERM])
def test_a_fix_ends_even_if_its_end_cannot_be_stored(disk, tmp_path, how):
    cli = Cli(tmp_path / "home", disk.prefix, DATABASE_URL=str(disk.path / "home/fixrunner.sqlite"))
    pause, await_pause = pausing()
    fix = cli.start("fix", *repair(tmp_path, before=pause))
    sleeper = await_pause()
    lose_reserve(disk)
    disk.fill()
    if how:
        fix.send_signal(how)
    else:
        os.kill(sleeper, signal.SIGKILL)
    _, err = fix.communicate(timeout=120)

    assert fix.returncode in (3, 130)
    assert "the disk that holds DATABASE_URL is full" in err
    assert len(verdicts(cli)) == 1


def test_a_test_that_found_no_room_and_tidied_up_is_not_held_against_the_patch(cli, tmp_path):
    run = cli.fix(*repair(tmp_path, before="{ fallocate -l 100M big || { rm big; false; }; }"))
    assert (run["verdict"], run["message"]) == (
        "infra_error",
        "the disk that holds WORKSPACE_ROOT is full",
    )


def test_saying_that_the_disk_is_full_does_not_make_it_so(tmp_path):
    lying = repair(tmp_path, before="echo 'No space left on device' && false")
    assert Cli(tmp_path / "home").fix(*lying)["verdict"] == "not_fixed"


def test_a_full_tmpdir_is_named(disk, tmp_path):
    disk.fill()
    cli = Cli(tmp_path / "home", disk.prefix, TMPDIR=str(disk.path))
    result = cli.run("fix", *repair(tmp_path))
    assert (result.returncode, "the disk that holds TMPDIR is full" in result.stderr) == (3, True)
    assert "the disk that holds TMPDIR is full" in cli.run("doctor").stdout


def test_an_evaluation_stops_on_a_full_disk_and_is_resumed(cli, disk, tmp_path):
    pause, await_pause = pausing()
    repair(tmp_path, before=f"{{ {pause}; true; }}")
    task = {
        "id": "a",
        "source": {"path": "project"},
        "commands": {"install": False, "test": "sh test.sh"},
        "referencePatch": "fix.diff",
    }
    suite = write_files(tmp_path, {"suite.jsonl": json.dumps(task)}) / "suite.jsonl"
    evaluation = cli.start("eval", suite, "--engine", "reference", "--confirm", 0)
    await_pause()
    disk.fill()
    _, err = evaluation.communicate(timeout=120)
    assert (evaluation.returncode, FULL in err, "--resume" in err) == (3, True, True), err

    disk.make_room()
    resumed = cli.start("eval", "--resume", "last", "--json")
    os.kill(await_pause(), signal.SIGKILL)
    assert json.loads(resumed.communicate(timeout=120)[0])["verdicts"] == {"fixed": 1}


def test_a_fetch_that_fills_the_disk_is_not_blamed_on_the_repository(cli, disk, tmp_path):
    room = shutil.disk_usage(disk.inside).free
    source = commit_all(write_files(tmp_path / "large", {"data": os.urandom(room)}))

    result = cli.run("fix", source, "--ref", "HEAD", "--test", "true")

    assert (result.returncode, "the disk that holds UPLOAD_ROOT is full" in result.stderr) == (
        3,
        True,
    )


def test_no_fix_is_not_the_verdict_where_the_disk_stopped_a_candidate(cli, tmp_path):
    project = write_files(tmp_path / "project", {"file": ""})
    agent = "sh -c 'echo 1 >file; test $FIXRUNNER_CANDIDATE = 1 || (sleep 1; cat /dev/zero >big)'"
    flags = ("--test", "test -e fixed", "--agent", agent, "--candidates", 2, "--max-attempts", 2)

    run = cli.fix(project, *flags)

    assert (run["verdict"], "is full" in run["message"]) == ("infra_error", True)
