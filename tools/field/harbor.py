"""Runs a folder of Harbor tasks with their solutions, and then with an engine that does nothing.
Any other flag goes to `fixrunner eval`. An evaluation that was stopped goes on where it was.

Exits with 1 unless each task scores 1 with its solution and 0 without.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.field.options import BUILD_FOLDER, fixrunner_for


def results_of(engine: str, arguments: argparse.Namespace, flags: list[str]) -> dict[str, Any]:
    """By task. That of an invalid task has the reason as its message."""
    fixrunner = fixrunner_for(arguments)
    environment = {**os.environ, "FIXRUNNER_HOME": str(fixrunner.home)}

    def ask(*words: str) -> Any:
        printed = subprocess.run(
            [fixrunner.program, *words, "--json"], env=environment, stdout=subprocess.PIPE
        )
        return json.loads(printed.stdout or sys.exit(printed.returncode))

    words = [str(arguments.folder.resolve()), "--engine", engine, "--skip-unsupported", *flags]
    name = f"{engine} {hashlib.sha256(repr(words).encode()).hexdigest()[:12]}"
    stored = next((one["id"] for one in ask("evals")["evals"] if one["name"] == name), None)
    words = ["--resume", stored] if stored else [*words, "--name", name]
    report = ask("eval", *words, "--out", str(arguments.out / engine))
    results = {one["taskId"]: one for one in report["results"]}
    for invalid in report["invalidTasks"]:
        results[invalid["taskId"]] |= {"message": invalid["reason"], "isInvalid": True}
    return results


def reward_of(result: dict[str, Any]) -> float | None:
    reward: float | None = result.get("harbor", {}).get("reward")
    return reward


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev harbor", description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a task, or a folder of them")
    parser.add_argument(
        "--out",
        type=lambda text: Path(text).resolve(),
        default=BUILD_FOLDER / "harbor",
        metavar="DIR",
        help="where reports and the data folder are kept (default: build/harbor)",
    )
    arguments, flags = parser.parse_known_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    solved = results_of("reference", arguments, flags)
    idle = results_of("none", arguments, flags)

    print("| Task | With its solution | Without | Note |\n|---|--:|--:|---|")
    right = 0
    for task, result in solved.items():
        rewards = reward_of(result), None if "isInvalid" in idle[task] else reward_of(idle[task])
        right += rewards == (1, 0)
        note = "" if rewards == (1, 0) else (idle[task] if rewards[0] == 1 else result)["message"]
        cells = ["-" if reward is None else f"{reward:g}" for reward in rewards]
        print("|", " | ".join([task, *cells, note]), "|")
    print(f"\n{right} of {len(solved)} score 1 with their solution and 0 without.")
    return int(right < len(solved))


if __name__ == "__main__":
    sys.exit(main())
