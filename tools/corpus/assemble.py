"""Makes a task's folder: the broken repository in repo/, and its real fix in fix.diff.

plain/ is that repository with the broken release's own tests, and tests.diff makes repo/ of it.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.corpus.scratch import scratch_copy
from tools.corpus.task import Task

BUILDER = Path(__file__).parent


def _take(paths: Sequence[str], source: Path, target: Path) -> None:
    """Make each path in `target` what it is in `source`."""
    for path in paths:
        if (source / path).is_dir():
            shutil.rmtree(target / path, ignore_errors=True)
            shutil.copytree(source / path, target / path)
        elif not (source / path).exists():
            (target / path).unlink()
        else:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / path, target / path)


def _diff_of_taking(paths: Sequence[str], source: Path, target: Path) -> bytes:
    with scratch_copy(target) as scratch:
        before = scratch.tree_id()
        _take(paths, source, scratch.root)
        return scratch.diff_since(before)


def _assemble(task: Task, folder: Path) -> None:
    repo, plain = folder / "repo", folder / "plain"
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        broken, fixed = Path(first), Path(second)
        task.download(task.broken, broken)
        shutil.copytree(broken, repo)
        task.download(task.fixed, fixed)
        _take(task.tests, fixed, repo)
        task.make_runnable(repo)
        shutil.copytree(repo, plain)
        _take(task.hidden, broken, plain)
        (folder / "tests.diff").write_bytes(_diff_of_taking(task.hidden, repo, plain))
        (folder / "fix.diff").write_bytes(_diff_of_taking(task.fix, fixed, repo))


def _recipe_of(task: Task) -> str:
    """All that decides a task's files: its fields, and the code that acts on them."""
    code = b"".join(path.read_bytes() for path in sorted(BUILDER.rglob("*.py")))
    return f"{task!r}\n{hashlib.sha256(code).hexdigest()}\n"


def build(task: Task, out: Path) -> Path:
    """Give the task's folder in `out`, building it unless it is there from the same recipe."""
    folder = out / task.id
    recipe = folder / "recipe.txt"
    if not recipe.is_file() or recipe.read_text() != _recipe_of(task):
        shutil.rmtree(folder, ignore_errors=True)
        _assemble(task, folder)
        # Written last, so that a build that was cut short is never reused.
        recipe.write_text(_recipe_of(task))
    return folder
