"""100 patches for one real bug through the Python client, against a script, and where time goes."""

import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from clients.python import fixrunner
from tests.bench.measuring import BUILD, ROOT, Row, call, faster, milliseconds, timed

BUG = "sqlparse-lexer"
JOBS = 2
PATCHES = 100
# Every fifth patch is right, and so is also confirmed.
RIGHT_EVERY = 5
# Below ten times the script's speed, this much of the time must be the project's own commands.
LEAST_SHARE = 0.9


def candidates(fix):
    """All differ. The wrong ones have only the fix's last file, which is not enough."""
    part = fix[fix.rindex("diff --git") :]
    note = "--- /dev/null\n+++ b/sqlparse/note.py\n@@ -0,0 +1 @@\n+NUMBER = {}\n"
    return [(part if n % RIGHT_EVERY else fix) + note.format(n) for n in range(PATCHES)]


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


def score(project, patches, home, **options):
    """Gives the time from an empty data folder to the scores, and the runs behind them."""
    start = time.perf_counter()
    with fixrunner.Client(home=home, program=BUILD / "bin/fixrunner") as client:
        scores = client.score(fixrunner.Task(project), patches, jobs=JOBS, **options)
        seconds = time.perf_counter() - start
        wanted = ["not_fixed" if n % RIGHT_EVERY else "fixed" for n in range(len(patches))]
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


def measure(scratch, rounds):
    call([sys.executable, "-m", "tools.corpus", "build", BUG, "--out", scratch], cwd=ROOT)
    project = scratch / BUG / "repo"
    patches = candidates((scratch / BUG / "fix.diff").read_text())
    # The script is too slow for all, and costs the same for each.
    some = patches[: RIGHT_EVERY * JOBS * max(1, rounds // 7)]
    theirs = timed(script, project, some, scratch) * PATCHES / len(some)
    rows = []
    for work, options in {"": {}, ", `fail_fast`": {"fail_fast": True}}.items():
        ours, runs = score(project, patches, tempfile.mkdtemp(dir=scratch), **options)
        share, text = profile(ours, runs)
        row = faster(f"Score {PATCHES} patches{work}", ours, "a script", theirs, 10)
        if row.miss:
            row.miss = None if share >= LEAST_SHARE else f"{row.miss}, or {LEAST_SHARE:.0%} tests"
        rows += [row, Row("Its time", text)]
    return rows
