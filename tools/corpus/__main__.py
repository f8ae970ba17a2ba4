"""Builds real bugs from published packages, and checks fixrunner's verdicts on them.

Exits with 1 if a check misses, and with 2 for bad usage or a task that cannot be built.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.corpus.assemble import build
from tools.corpus.check import Fixrunner, Result, check
from tools.corpus.ecosystems import ALL_TASKS
from tools.corpus.suite import write_hidden_suite, write_suite
from tools.corpus.task import CorpusError, Task

BUILD_FOLDER = Path(__file__).resolve().parents[2] / "build"
ROW = "{:<28} {:<15} {:<10} {:<12} {:<15} {:<8} {:>7}"


def parse_arguments() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("ids", nargs="*", metavar="ID", help="the tasks to take (default: all)")
    shared.add_argument("--quick", action="store_true", help="take only the tasks that CI runs")
    shared.add_argument("--jobs", type=int, default=2, help="tasks at once (default: 2)")
    shared.add_argument(
        "--out",
        type=Path,
        default=BUILD_FOLDER / "corpus",
        metavar="DIR",
        help="where tasks are built and reused (default: build/corpus)",
    )
    parser = argparse.ArgumentParser(prog="./dev corpus", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", parents=[shared], help="make the tasks, and a suite of them")
    commands.add_parser("check", parents=[shared], help="build, then judge real and idle patches")
    rate = commands.add_parser(
        "rate",
        prog="./dev repair-rate",
        parents=[shared],
        help="build, then measure how many a model or an agent fixes with the tests hidden",
    )
    rate.add_argument("--model", metavar="NAME", help="default: the MODEL setting")
    rate.add_argument("--agent", metavar="NAME", help="default: the built-in loop")
    rate.add_argument("--samples", metavar="K", help="tries at each task (default: 1)")
    rate.add_argument("--resume", metavar="ID", help="go on with that evaluation")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if arguments.ids and arguments.quick:
        parser.error("give ids or --quick, not both")
    return arguments


def choose_tasks(ids: Sequence[str], *, quick: bool) -> list[Task]:
    known = [task.id for task in ALL_TASKS]
    if unknown := [name for name in ids if name not in known]:
        raise CorpusError(f"no task is called {unknown[0]}. There are: {', '.join(known)}")
    if ids:
        return [task for task in ALL_TASKS if task.id in ids]
    return [task for task in ALL_TASKS if task.quick or not quick]


def print_row(result: Result) -> None:
    real, idle = result.real_fix, result.idle_patch
    diff = "MISS" if result.diff_problem else "same"
    cells = (real.verdict, real.evidence, real.control, idle.verdict, diff, f"{result.seconds:.1f}")
    print(ROW.format(result.task.id, *cells), flush=True)


def build_all(tasks: Sequence[Task], out: Path, jobs: int) -> list[Path]:
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(lambda task: build(task, out), tasks))


def find_fixrunner() -> Path:
    program = Path(os.environ.get("FIXRUNNER_BIN", BUILD_FOLDER / "bin"), "fixrunner").resolve()
    if not program.is_file():
        raise CorpusError(f"{program} is missing: build it, or set FIXRUNNER_BIN")
    return program


def rate_flags(tasks: Sequence[Task], out: Path, arguments: argparse.Namespace) -> list[str]:
    """For `fixrunner eval`. Builds the tasks."""
    if arguments.resume:
        return ["--resume", arguments.resume]
    print(f"Building {len(tasks)} tasks in {out}", file=sys.stderr)
    build_all(tasks, out, arguments.jobs)
    chosen = {
        "engine": "agent" if arguments.agent else "model",
        # One patch for each sample, since a second would know that the first had failed.
        "max-attempts": 2,
        **{name: getattr(arguments, name) for name in ("model", "agent", "samples", "jobs")},
    }
    flags = [f"--{name}={value}" for name, value in chosen.items() if value is not None]
    return [str(write_hidden_suite(tasks, out)), *flags]


def check_all(tasks: Sequence[Task], out: Path, jobs: int) -> bool:
    program = find_fixrunner()
    folders = build_all(tasks, out, jobs)

    print(ROW.format("task", "real fix", "evidence", "control", "idle patch", "diff", "seconds"))
    results = []
    # In this order, so that the runs end before their folder goes.
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(jobs) as pool:
        fixrunner = Fixrunner(program, Path(home))
        for result in pool.map(lambda task, folder: check(task, folder, fixrunner), tasks, folders):
            print_row(result)
            results.append(result)

    for result in results:
        for miss in result.misses():
            print(f"\n{result.task.id}: {miss}")
    passed = sum(not result.misses() for result in results)
    print(f"\n{passed} of {len(results)} as expected")
    return passed == len(results)


def main() -> int:
    arguments = parse_arguments()
    out = arguments.out.resolve()
    try:
        tasks = choose_tasks(arguments.ids, quick=arguments.quick)
        if arguments.command == "check":
            return 0 if check_all(tasks, out, arguments.jobs) else 1
        if arguments.command == "rate":
            program = find_fixrunner()
            os.execv(program, [str(program), "eval", *rate_flags(tasks, out, arguments)])
        build_all(tasks, out, arguments.jobs)
        print(*write_suite(tasks, out), sep="\n")
    except (CorpusError, OSError) as error:
        print(f"corpus: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
