"""The builder of the corpus. `./dev corpus` checks its verdicts."""

import dataclasses

from tools.corpus import assemble
from tools.corpus.task import Task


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
