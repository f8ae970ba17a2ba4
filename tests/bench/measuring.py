"""What the benchmarks share: timing in turns, and the rows of the table."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
FIXTURE = ROOT / "fixtures" / "invoice-calculator-bug"
# The plain commands get the same quick settings that fixrunner gives npm.
QUIET_NPM = {
    "CI": "1",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
}


def medians(contestants, rounds, pause):
    """Each round runs every contestant, starting one further on. A first round only warms up."""
    names = list(contestants)
    seconds = {name: [] for name in names}
    for number in range(rounds + 1):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            time.sleep(pause)  # So that nobody pays for another's clearing up.
            seconds[name].append(contestants[name]())
    return {name: statistics.median(samples[1:]) for name, samples in seconds.items()}


def call(argv, exit_code=0, cwd=None, **variables):
    result = subprocess.run(
        argv, cwd=cwd, env={**os.environ, **variables}, capture_output=True, text=True, check=False
    )
    assert result.returncode == exit_code, f"{argv}:\n{result.stdout}{result.stderr}"
    return result.stdout


def timed(work, *args):
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def milliseconds(seconds):
    return f"{seconds * 1000:.1f} ms"


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


@dataclass
class Row:
    """`miss` is the threshold that the figure fails to meet, if there is one."""

    work: str
    median: str
    against: str = ""
    their_median: str = ""
    ratio: str = ""
    miss: str | None = None

    def __str__(self):
        cells = [self.work, self.median, self.against, self.their_median, self.ratio]
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def faster(work, ours, against, theirs, least):
    ratio = theirs / ours
    figures = [milliseconds(ours), against, milliseconds(theirs), f"{ratio:.2f}x faster"]
    return Row(work, *figures, miss=None if ratio >= least else f"at least {least}x faster")


def as_long(work, ours, against, theirs, most, unit=milliseconds, word="long"):
    ratio = ours / theirs
    figures = [unit(ours), against, unit(theirs), f"{ratio:.2f}x as {word}"]
    return Row(work, *figures, miss=None if ratio <= most else f"at most {most}x as {word}")


def smaller(work, size, limit):
    return Row(work, megabytes(size), miss=None if size < limit else f"under {megabytes(limit)}")


def as_large(work, ours, against, theirs, most):
    return as_long(work, ours, against, theirs, most, unit=megabytes, word="large")
