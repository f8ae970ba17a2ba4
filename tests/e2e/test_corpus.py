"""Real bugs from published packages. `./dev corpus` checks all of them."""

import dataclasses
import subprocess
import sys

from harness import ROOT

from tools.corpus import assemble
from tools.corpus.task import Task


def test_the_quick_tasks_get_the_expected_verdicts(sandbox):
    argv = [sys.executable, "-m", "tools.corpus", "check", "--quick"]
    result = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith("\n7 of 7 as expected\n")


def test_a_task_is_built_again_only_when_its_recipe_or_the_builder_changes(tmp_path, monkeypatch):
    downloads = []

    class Local(Task):
        def download(self, version, folder):
            downloads.append(version)
            (folder / "code").write_text(version)

    builder = tmp_path / "builder.py"
    builder.write_text("one")
    monkeypatch.setattr(assemble, "BUILDER", tmp_path)
    task = Local(id="task", package="package", broken="1", fixed="2", tests=(), fix=("code",))
    for recipe in [task, task, dataclasses.replace(task, fixed="3")]:
        assemble.build(recipe, tmp_path / "out")
    assert downloads == ["1", "2", "1", "3"]
    builder.write_text("two")
    assemble.build(recipe, tmp_path / "out")
    assert downloads[4:] == ["1", "3"]
