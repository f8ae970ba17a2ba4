"""100 patches for one real bug through the Python client, against a script, and where time goes."""

import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from clients.python import fixrunner
from tests.bench import checks
from tests.bench.measuring import BUILD, ROOT, Row, call, faster, milliseconds, timed
from tests.e2e.harness import make_diff, write_files

BUG = "parse-microseconds"
JOBS = 2
PATCHES = 100
# Every fifth patch is right, and so is also confirmed.
RIGHT_EVERY = 5
# Below ten times the script's speed, this much of the time must be the project's own commands.
LEAST_SHARE = 0.9


def candidates(bug, scratch):
    """All differ: each is the fix or no fix, and a line of its own."""
    fixed = shutil.copytree(bug / "repo", scratch / "fixed")
    call(["git", "apply", bug / "fix.diff"], cwd=fixed)
    before, after = ((folder / "parse.py").read_text() for folder in (bug / "repo", fixed))
    texts = [f"{before if n % RIGHT_EVERY else after}NUMBER = {n}\n" for n in range(PATCHES)]
    return [make_diff({"parse.py": before}, {"parse.py": text}) for text in texts]


def script(project, patches, scratch):
    def passes(patch):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            copy = shutil.copytree(project, f"{folder}/project")
            subprocess.run(["git", "apply"], cwd=copy, input=patch, text=True, check=True)
            call([sys.executable, "-m", "venv", f"{folder}/venv"])
            call([f"{folder}/venv/bin/pip", "install", "--editable", ".", "pytest"], cwd=copy)
            tests = subprocess.run([f"{folder}/venv/bin/pytest"], cwd=copy, capture_output=True)
            return tests.returncode == 0

    with ThreadPoolExecutor(JOBS) as pool:
        passed = list(pool.map(passes, patches))
    assert passed == [n % RIGHT_EVERY == 0 for n in range(len(patches))], passed


def spans_of(run, installs):
    """From start to end, of the commands that this run did not take from another."""
    commands = []
    for attempt in run["attempts"]:
        if not attempt["cached"] and (attempt["phase"] == "install") == installs:
            commands += attempt["commands"]
            commands += [check["command"] for check in attempt["checks"] if not check["cached"]]
    return sorted(
        [datetime.fromisoformat(command[key]).timestamp() for key in ("startedAt", "finishedAt")]
        for command in commands
    )


def covered(spans):
    """The time in which any of them ran."""
    seconds = reached = 0
    for start, end in spans:
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return seconds


def score(task, patches, wanted, scratch, **options):
    """Gives the time from an empty data folder to the scores, and the runs behind them."""
    home, start = tempfile.mkdtemp(dir=scratch), time.perf_counter()
    with fixrunner.Client(home=home, program=BUILD / "bin/fixrunner") as client:
        scores = client.score(task, patches, jobs=JOBS, **options)
        seconds = time.perf_counter() - start
        assert [one.verdict for one in scores] == wanted, scores
        return seconds, [client.run(one.run_id).read().raw for one in scores]


def profile(seconds, runs):
    """The shares of the jobs' time. Until the baseline is known, all jobs wait for it."""
    tests = [spans_of(run, installs=False) for run in runs]
    (first,) = (n for n, run in enumerate(runs) if not run["attempts"][1]["cached"])
    baseline = covered(tests[first][:1])
    testing = (sum(map(covered, tests)) + (JOBS - 1) * baseline) / JOBS / seconds
    installing = sum(covered(spans_of(run, installs=True)) for run in runs) / seconds
    rest = (1 - testing - installing) * JOBS * seconds / len(runs)
    text = (
        f"{testing:.1%} in {sum(map(len, tests))} runs of the tests, {installing:.1%} in the "
        f"install, and {milliseconds(rest)} a patch in all else"
    )
    return testing + installing, text


def measure_failing_fast(scratch, count=6):
    """On the project of checks.py, where the target's file has a tenth of the tests."""
    hidden = make_diff(checks.BASE, checks.with_new_tests([1]))
    task = fixrunner.Task(write_files(scratch / "steps", checks.BASE), test_patch=hidden)
    wrong = [make_diff(checks.BASE, {"src/m1.js": checks.source(1, n + 1)}) for n in range(count)]
    whole, fast = (
        score(task, wrong, ["not_fixed"] * count, scratch, fail_fast=on)[0] for on in (False, True)
    )
    return faster(f"{count} wrong patches, `fail_fast`", fast, "without it", whole, 1.5)


def measure(scratch, rounds):
    call([sys.executable, "-m", "tools.corpus", "build", BUG, "--out", scratch], cwd=ROOT)
    project, patches = scratch / BUG / "repo", candidates(scratch / BUG, scratch)
    # The script is too slow for all, and costs the same for each.
    some = patches[: RIGHT_EVERY * JOBS * max(1, rounds // 7)]
    theirs = timed(script, project, some, scratch) * PATCHES / len(some)
    wanted = ["not_fixed" if n % RIGHT_EVERY else "fixed" for n in range(PATCHES)]
    ours, runs = score(fixrunner.Task(project), patches, wanted, scratch)
    share, text = profile(ours, runs)
    row = faster(f"Score {PATCHES} patches", ours, "a script", theirs, 10)
    if row.miss:
        row.miss = None if share >= LEAST_SHARE else f"{row.miss}, or {LEAST_SHARE:.0%} tests"
    return [row, Row("Where that time goes", text), measure_failing_fast(scratch)]
