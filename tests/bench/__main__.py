"""Measures fixrunner against its alternatives, side by side, and prints the ratios."""

import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
FIXTURE = ROOT / "fixtures" / "invoice-calculator-bug"
SANDBOX_RUNTIME = "tools/bench/lib/node_modules/@anthropic-ai/sandbox-runtime/dist/index.js"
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


def timed(work, *args):
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def measure_repairs(scratch, rounds):
    project = scratch / "project"
    shutil.copytree(FIXTURE / "repo", project, ignore=shutil.ignore_patterns("package-lock.json"))
    patch = FIXTURE / "fix.diff"

    def new_folder():
        return Path(tempfile.mkdtemp(dir=scratch))

    def by_hand(folder):
        shutil.copytree(project, folder, dirs_exist_ok=True)
        call(["npm", "install"], cwd=folder, **QUIET_NPM)
        call(["npm", "test"], exit_code=1, cwd=folder, **QUIET_NPM)
        call(["git", "apply", patch], cwd=folder)
        call(["npm", "test"], cwd=folder, **QUIET_NPM)
        call(["npm", "run", "build"], cwd=folder, **QUIET_NPM)

    def fix(home, confirm):
        argv = [BUILD / "bin/fixrunner", "fix", project, "--patch", patch, "--confirm", confirm]
        call(argv, FIXRUNNER_HOME=str(home))

    warm = new_folder()
    contestants = {
        "by hand": lambda: timed(by_hand, new_folder()),
        "repeat": lambda: timed(fix, warm, "0"),
        "confirmed": lambda: timed(fix, warm, "1"),
        "cold": lambda: timed(fix, new_folder(), "0"),
    }
    took = medians(contestants, rounds, pause=0.2)
    return [
        faster("Repeat fix, `--confirm 0`", took["repeat"], "by hand", took["by hand"], 2.2),
        faster("Repeat fix, confirmed", took["confirmed"], "by hand", took["by hand"], 1.4),
        as_long("First fix, `--confirm 0`", took["cold"], "by hand", took["by hand"], 1.1),
    ]


@contextlib.contextmanager
def talking_to(argv, **options):
    """Gives a function that sends the program a line and reads a number back."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, **pipes, **options) as program:

        def ask(request):
            print(request, file=program.stdin, flush=True)
            return float(program.stdout.readline())

        yield ask


@contextlib.contextmanager
def executor_in(home):
    argv = [BUILD / "bin/fixrunner-executor", "--fixrunner-home", home, "--local-forks", "overlay"]
    with subprocess.Popen([*argv, "--log-level", "warn"], stdout=subprocess.PIPE) as executor:
        try:
            yield executor.stdout.readline().decode().split()[-1]
        finally:
            executor.terminate()


def measure_forks(scratch, rounds):
    runtime_timer = ["node", Path(__file__).parent / "sandbox_runtime_timer.mjs"]
    with (
        executor_in(scratch / "executor") as address,
        talking_to([BUILD / "tests/bench/fork_timer", address]) as ours,
        talking_to(
            [*runtime_timer, BUILD / SANDBOX_RUNTIME], cwd=tempfile.mkdtemp(dir=scratch)
        ) as runtime,
    ):
        contestants = {
            "small": lambda: ours(500),
            "large": lambda: ours(50_000),
            "bare": lambda: ours("bubblewrap"),
            "runtime": lambda: runtime("true"),
        }
        took = medians(contestants, rounds, pause=0.05)
    cycle = "Fork, execute `true`, release"
    return [
        as_long(cycle, took["small"], "bare bubblewrap", took["bare"], 2),
        faster(cycle, took["small"], "sandbox-runtime", took["runtime"], 3),
        as_long("The same with 50,000 files", took["large"], "500 files", took["small"], 1.5),
    ]


def row(work, ours, against, theirs, ratio, target, is_met):
    cells = [work, f"{ours * 1000:.1f} ms", against, f"{theirs * 1000:.1f} ms", ratio, target]
    return "| " + " | ".join([*cells, "yes" if is_met else "**no**"]) + " |"


def faster(work, ours, against, theirs, target):
    ratio = theirs / ours
    return row(work, ours, against, theirs, f"{ratio:.2f}x faster", f">= {target}", ratio >= target)


def as_long(work, ours, against, theirs, target):
    ratio = ours / theirs
    return row(
        work, ours, against, theirs, f"{ratio:.2f}x as long", f"<= {target}", ratio <= target
    )


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", choices=["repairs", "forks"])
    parser.add_argument("--rounds", type=int, default=7, help="forks get 15 times as many")
    args = parser.parse_args()
    print("| Work | Median | Against | Median | Ratio | Target | Met |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        if args.only != "forks":
            print(*measure_repairs(Path(scratch), args.rounds), sep="\n", flush=True)
        if args.only != "repairs":
            print(*measure_forks(Path(scratch), args.rounds * 15), sep="\n")


main()
