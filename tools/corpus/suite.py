"""The corpus as a suite for `fixrunner eval`, with two sets of predictions to compare, and as one
whose tests are hidden."""

import json
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from tools.corpus.scratch import scratch_copy
from tools.corpus.task import Task

REPORTS: dict[str, str] = tomllib.loads(Path(__file__).with_name("reports.toml").read_text("utf-8"))


def idle_patch(task: Task, repo: Path) -> bytes:
    """A patch that touches a file of the real fix, and changes nothing that it does."""
    with scratch_copy(repo) as scratch:
        before = scratch.tree_id()
        with (scratch.root / task.fix[0]).open("a") as source:
            source.write(f"\n{task.line_comment} This comment fixes nothing.\n")
        return scratch.diff_since(before)


def _write_lines(path: Path, rows: Iterable[object]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _write_predictions(out: Path, name: str, patches: dict[str, bytes]) -> Path:
    rows = (
        {"instance_id": task_id, "model_name_or_path": name, "model_patch": patch.decode()}
        for task_id, patch in patches.items()
    )
    return _write_lines(out / f"{name}.jsonl", rows)


def write_suite(tasks: Sequence[Task], out: Path) -> list[Path]:
    """The tasks must be built in `out`. Gives the files written."""
    rows = (
        {
            "id": task.id,
            "source": {"path": f"{task.id}/repo"},
            "referencePatch": f"{task.id}/fix.diff",
        }
        for task in tasks
    )
    idle = {task.id: idle_patch(task, out / task.id / "repo") for task in tasks}
    real = {task.id: (out / task.id / "fix.diff").read_bytes() for task in tasks}
    mostly = {**real, **{task.id: idle[task.id] for task in tasks[::6]}}
    return [
        _write_lines(out / "suite.jsonl", rows),
        _write_predictions(out, "idle", idle),
        _write_predictions(out, "mostly-right", mostly),
    ]


def write_hidden_suite(tasks: Sequence[Task], out: Path) -> Path:
    """The tasks must be built in `out`."""
    rows = (
        {
            "id": task.id,
            "source": {"path": f"{task.id}/plain"},
            "instruction": REPORTS[task.id],
            "testPatch": f"{task.id}/tests.diff",
            "referencePatch": f"{task.id}/fix.diff",
        }
        for task in tasks
    )
    return _write_lines(out / "hidden.jsonl", rows)
