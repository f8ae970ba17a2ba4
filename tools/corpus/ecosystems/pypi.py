"""Bugs in Python packages, whose tests pytest runs."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.corpus.task import Task, run_tool, unpack


@dataclass(frozen=True, kw_only=True)
class PypiTask(Task):
    line_comment = "#"

    def download(self, version: str, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as downloads:
            # Only a source release has the tests.
            flags = ["--no-deps", "--no-binary", self.package]
            spec = f"{self.package}=={version}"
            run_tool([sys.executable, "-m", "pip", "download", *flags, spec], Path(downloads))
            (archive,) = Path(downloads).glob("*.tar.gz")
            unpack(archive, folder)


TASKS = (
    PypiTask(
        id="inflection-titleize",
        package="inflection",
        broken="0.3.1",
        fixed="0.4.0",
        tests=("test_inflection.py",),
        fix=("inflection.py",),
        quick=True,
    ),
    PypiTask(
        id="cachetools-expire",
        package="cachetools",
        broken="5.4.0",
        fixed="5.5.0",
        tests=("tests",),
        fix=("src/cachetools/__init__.py",),
    ),
    PypiTask(
        id="parse-microseconds",
        package="parse",
        broken="1.20.0",
        fixed="1.20.1",
        tests=("tests",),
        fix=("parse.py",),
    ),
    PypiTask(
        id="sqlparse-lexer",
        package="sqlparse",
        broken="0.4.3",
        fixed="0.4.4",
        tests=("tests",),
        fix=("sqlparse/sql.py", "sqlparse/keywords.py", "sqlparse/lexer.py"),
    ),
    PypiTask(
        id="parse-hyphen",
        package="parse",
        broken="1.20.1",
        fixed="1.20.2",
        tests=("tests",),
        fix=("parse.py",),
    ),
)
