"""Bugs in Go modules."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.corpus.task import Task, run_tool


@dataclass(frozen=True, kw_only=True)
class GoTask(Task):
    line_comment = "//"

    @property
    def hidden(self) -> tuple[str, ...]:
        return tuple(path for path in self.tests if path != "go.mod")

    def download(self, version: str, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as outside_any_module:
            command = ["go", "mod", "download", "-json", f"{self.package}@{version}"]
            module = Path(json.loads(run_tool(command, Path(outside_any_module)))["Dir"])
        # File by file, since the module cache's folders are read-only.
        for source in module.rglob("*"):
            if source.is_file():
                target = folder / source.relative_to(module)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)


TASKS = (
    GoTask(
        id="go-semver-ranges",
        package="github.com/Masterminds/semver/v3",
        broken="v3.2.0",
        fixed="v3.2.1",
        tests=("constraints_test.go", "version_test.go"),
        fix=("constraints.go",),
        quick=True,
    ),
    GoTask(
        id="go-humanize-zeros",
        package="github.com/dustin/go-humanize",
        broken="v1.0.0",
        fixed="v1.0.1",
        tests=("go.mod", "ftoa_test.go", "si_test.go"),
        fix=("ftoa.go", "si.go"),
    ),
)
