"""Holds us to the rule that a command gives the result here that it gives in a fresh clone."""

import subprocess
import tempfile
from pathlib import Path

from trials import story


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, *map(str, words)], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def commit_all(folder):
    git(folder, "init")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--message", "All files")
    return folder


def by_hand(repository, script, read):
    """Runs a shell script in a fresh clone. Gives its exit code, and `read(clone, process)`: each
    test's status by our id, taken from the framework's own report and from no hook of ours."""
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        git(scratch, "clone", repository, clone)
        done = subprocess.run(
            script, shell=True, cwd=clone, capture_output=True, text=True, timeout=600, check=False
        )
        return done.returncode, read(clone, done)


def by_us(server, repository, *flags):
    """The same two, from the first test run of `fixrunner fix`, and that run."""
    run = server.cli.fix(repository, *flags)
    tested = [attempt for attempt in run["attempts"] if attempt["phase"] == "initial_test"]
    assert tested, story(run)
    tests = server.read(f"/api/runs/{run['id']}/attempts/{tested[0]['attemptNumber']}/tests")
    statuses = {test["id"]: test["status"] for test in tests["tests"]}
    return tested[0]["commands"][0]["exitCode"], statuses, run


def assert_agrees(server, repository, script, read, *flags):
    expected_code, expected = by_hand(repository, script, read)
    assert expected, "no test ran by hand"
    code, statuses, run = by_us(server, repository, *flags)
    assert (code, statuses) == (expected_code, expected), story(run)
    return run
