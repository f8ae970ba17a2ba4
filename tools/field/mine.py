"""Mines 10 tasks from each of three public repositories, and evaluates each suite with its
reference fixes and with patches that only add a comment. It goes on from what --out holds.

Exits with 1 unless each has its tasks, and scores 100% and 0%.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.field.cases import Case, check_out
from tools.field.changes import git
from tools.field.options import add_common_options, fixrunner_for

CASES = (
    Case("python", "andialbrecht/sqlparse", "recent", "60cdc649726bf1bc4f1b336050560b336da715ec"),
    Case("go", "spf13/pflag", "recent", "5fdac2d16c16d60605cb8baa887e8c5c38ef623f"),
    Case("node", "fastify/fast-uri", "recent", "c6a74bfd9d8c6b0df5362b3c7ae88d8021cb1e39"),
)
# The ending of each ecosystem's code, and what begins a comment there.
LANGUAGES = {"python": (".py", "#"), "go": (".go", "//"), "node": (".js", "//")}
COLUMNS = ("Commits", "Checked", "Tasks", "Marked", "Runs", "Installs", "Seconds")


def idle_patch(row: dict[str, Any], suite: Path, ecosystem: str) -> str:
    """Adds a comment to a file of the real fix, or to another if the fix only adds files."""
    ending, comment = LANGUAGES[ecosystem]
    fix = (suite / row["referencePatch"]).read_text(encoding="utf-8", errors="replace")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        git(suite, "clone", "--quiet", "--branch", row["source"]["ref"], "source.git", scratch)
        paths = re.findall(r"(?m)^--- a/(.*)$", fix) + git(source, "ls-files").splitlines()
        path = next(path for path in paths if path.endswith(ending))
        with (source / path).open("a", encoding="utf-8") as file:
            file.write(f"\n{comment} This comment fixes nothing.\n")
        return git(source, "diff")


def write_idle_predictions(suite: Path, ecosystem: str) -> Path:
    lines = (suite / "suite.jsonl").read_text(encoding="utf-8").splitlines()
    records = (
        {
            "instance_id": row["id"],
            "model_name_or_path": "idle",
            "model_patch": idle_patch(row, suite, ecosystem),
        }
        for row in map(json.loads, lines)
    )
    path = suite.with_name(f"{suite.name}.idle.jsonl")
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def result_of(name: str, arguments: argparse.Namespace, *words: Any) -> dict[str, Any]:
    """A command that has ended well is not run again."""
    saved = arguments.out / f"{name}.{arguments.tasks}.json"
    if not saved.exists():
        started = time.monotonic()
        answer = fixrunner_for(arguments).call(*words)
        if answer.get("ending") != "enough" and answer.get("state") != "finished":
            sys.exit(f"{name}: {answer.get('message') or answer.get('ending') or answer['state']}")
        answer["seconds"] = round(time.monotonic() - started)
        saved.write_text(json.dumps(answer, indent=1), encoding="utf-8")
    result: dict[str, Any] = json.loads(saved.read_text(encoding="utf-8"))
    return result


def try_repository(case: Case, arguments: argparse.Namespace) -> bool:
    name = case.repository.split("/")[1]
    clone, suite = arguments.out / "clones" / name, arguments.out / name
    if not clone.exists():
        check_out(case, arguments.clones, clone)
    flags = ("--ref", case.commit, "--tasks", str(arguments.tasks), "-o", suite)
    mined = result_of(f"{name}.mine", arguments, "mine", clone, *flags)
    engines = {
        "reference": ("--engine", "reference"),
        "idle": ("--predictions", write_idle_predictions(suite, case.ecosystem)),
    }
    verdicts = {}
    for engine, words in engines.items():
        report = result_of(f"{name}.{engine}", arguments, "eval", suite / "suite.jsonl", *words)
        verdicts[engine] = [result["verdict"] for result in report["results"]]

    tasks = mined["tasks"]
    counts = (len(mined["commits"]), mined["checked"], len(tasks))
    effort = (mined["runs"], mined["installs"], mined["seconds"])
    scores = (f"{found.count('fixed')} of {len(found)}" for found in verdicts.values())
    cells = (case.repository, *counts, sum(bool(task["marks"]) for task in tasks), *effort, *scores)
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    # An idle patch that is refused, or never run, would show nothing.
    return verdicts == {"reference": ["fixed"] * len(tasks), "idle": ["not_fixed"] * len(tasks)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev mine", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a part of a repository's name")
    parser.add_argument("--tasks", type=int, default=10, help="of each repository (default: 10)")
    add_common_options(parser, "mine")
    arguments = parser.parse_args()
    names = arguments.names or [""]
    cases = [case for case in CASES if any(name in case.repository for name in names)]
    if not cases:
        parser.error("no repository has such a name")
    arguments.out.mkdir(parents=True, exist_ok=True)
    print("|", " | ".join(("Repository", *COLUMNS, "References", "Idle")), "|", flush=True)
    try:
        with ThreadPoolExecutor(arguments.jobs) as pool:
            passed = list(pool.map(lambda case: try_repository(case, arguments), cases))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr or ''}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
