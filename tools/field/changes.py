"""Checks the last 20 merged code changes of five public repositories, with no flags. They were
merged, so few may be refused. A change that has a result in --out is not checked again.

Exits with 1 if too many are refused.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.field.cases import Case, all_cases, check_out
from tools.field.measure import Fixrunner
from tools.field.options import add_common_options, fixrunner_for

# With the endings of their code.
REPOSITORIES = {
    "pallets/click": ("*.py",),
    "marshmallow-code/marshmallow": ("*.py",),
    "expressjs/express": ("*.js",),
    "spf13/cobra": ("*.go",),
    "dtolnay/semver": ("*.rs",),
}
CHANGES_EACH = 20
MOST_REFUSED_SHARE = 0.02
ACCEPTED = ("fixed", "unproven")
FINDINGS = ("vacuous", "rewritten", "removed", "untested", "suspicious", "flaky")


def git(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], encoding="utf-8")


def result_of(commit: str, clone: Path, fixrunner: Fixrunner) -> dict[str, Any]:
    saved = clone.with_name(f"{clone.name}@{commit[:7]}.json")
    if not saved.exists():
        git(clone, "checkout", "--quiet", "--detach", commit)
        started = time.monotonic()
        run = fixrunner.call("check", clone, "--base", f"{commit}^")
        run["seconds"] = time.monotonic() - started
        saved.write_text(json.dumps(run, indent=1), encoding="utf-8")
    result: dict[str, Any] = json.loads(saved.read_text(encoding="utf-8"))
    verdict = result.get("verdict", "refused")
    remark = "" if verdict in ACCEPTED else result["message"]
    print(f"{saved.stem:<24} {verdict:<15} {result['seconds']:>4.0f} s  {remark}", flush=True)
    return result


def check_changes(case: Case, arguments: argparse.Namespace) -> list[dict[str, Any]]:
    clone = arguments.out / case.repository.split("/")[1]
    if not clone.exists():
        check_out(case, arguments.clones, clone)
    history = ("rev-list", "--first-parent", f"--max-count={CHANGES_EACH}", case.commit)
    commits = git(clone, *history, "--", *REPOSITORIES[case.repository]).split()
    return [result_of(commit, clone, fixrunner_for(arguments)) for commit in reversed(commits)]


def print_counts(name: str, runs: list[dict[str, Any]]) -> None:
    verdicts = Counter(run.get("verdict") for run in runs)
    refused = len(runs) - sum(verdicts[verdict] for verdict in ACCEPTED)
    found = (sum(bool((run.get("evidence") or {}).get(key)) for run in runs) for key in FINDINGS)
    cells = (name, *(verdicts[verdict] for verdict in ACCEPTED), refused, *found)
    print("|", " | ".join(map(str, cells)), "|")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev changes", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a part of a repository's name")
    add_common_options(parser, "changes")
    arguments = parser.parse_args()
    cases = [
        case
        for case in all_cases()
        if case.age == "recent"
        and case.repository in REPOSITORIES
        and any(name in case.repository for name in arguments.names or [""])
    ]
    if not cases:
        parser.error("no repository has such a name")
    arguments.out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda case: check_changes(case, arguments), cases))

    print("\n|", " | ".join(("Repository", *ACCEPTED, "refused", *FINDINGS)), "|")
    for case, runs in zip(cases, results, strict=True):
        print_counts(case.repository, runs)
    every = [run for runs in results for run in runs]
    print_counts("All", every)
    refused = sum(run.get("verdict") not in ACCEPTED for run in every)
    return 0 if refused <= MOST_REFUSED_SHARE * len(every) else 1


if __name__ == "__main__":
    sys.exit(main())
