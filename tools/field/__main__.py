"""Runs public repositories with no flags, and counts those that reach per-test results with 95% of
their tests passing. A case that has a result in --out is not run again.

Exits with 1 if too few work, or if a second run installs again.
"""

import argparse
import dataclasses
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.field.cases import Case, all_cases
from tools.field.measure import Result, measure
from tools.field.options import add_common_options, fixrunner_for

NEEDED_SHARE = {"recent": 0.9, "old": 0.75}
ROW = "{:<36} {:<6} {:>7} {:>7} {:>8} {:<11} {}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev field", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="an ecosystem, or a part of a case's name such as flask@old (default: all)",
    )
    add_common_options(parser, "field")
    parser.add_argument("--again", action="store_true", help="replace the results that are there")
    return parser.parse_args()


def result_of(case: Case, arguments: argparse.Namespace) -> Result:
    out: Path = arguments.out
    stem = case.name.replace("/", "+")
    saved = out / f"{stem}.result.json"
    if saved.exists() and not arguments.again:
        return Result(**json.loads(saved.read_text(encoding="utf-8")))
    result = measure(case, arguments.clones, fixrunner_for(arguments), out / f"{stem}.run.json")
    saved.write_text(json.dumps(dataclasses.asdict(result)), encoding="utf-8")
    return result


def print_row(case: Case, result: Result) -> None:
    works, again = "yes" if result.works else "NO", "cached" if result.reused else "-"
    cells = (result.passed, result.failed, f"{result.seconds:.0f}", again, result.toolchains)
    print(ROW.format(case.name, works, *cells), flush=True)


def summarise(results: dict[Case, Result]) -> bool:
    for case, result in results.items():
        if not result.works:
            print(f"\n{case.name}: {result.message}")
    print()
    reinstalled = [case.name for case, one in results.items() if one.works and not one.reused]
    if reinstalled:
        print("Installed again on a second run:", ", ".join(reinstalled))
    enough = not reinstalled
    for age, share in NEEDED_SHARE.items():
        if works := [result.works for case, result in results.items() if case.age == age]:
            print(f"{age}: {sum(works)} of {len(works)} ({sum(works) / len(works):.0%})")
            enough = enough and sum(works) >= share * len(works)
    return enough


def main() -> int:
    arguments = parse_arguments()
    cases = [
        case
        for case in all_cases()
        if not arguments.names
        or any(name == case.ecosystem or name in case.name for name in arguments.names)
    ]
    if not cases:
        print("field: no case has such a name", file=sys.stderr)
        return 2
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(ROW.format("case", "works", "passed", "failed", "seconds", "second run", "toolchains"))
    results = {}
    with ThreadPoolExecutor(arguments.jobs) as pool:
        measured = pool.map(lambda case: result_of(case, arguments), cases)
        for case, result in zip(cases, measured, strict=True):
            print_row(case, result)
            results[case] = result
    return 0 if summarise(results) else 1


if __name__ == "__main__":
    sys.exit(main())
