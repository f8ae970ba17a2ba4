"""Bugs in Rust crates."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.corpus.task import CorpusError, Task, run_tool, unpack


def _split_at_tests(source: Path) -> tuple[str, str]:
    text = source.read_text()
    start = re.search(r"^#\[(cfg\(test\)|test)\]\n(?!use )", text, re.MULTILINE)
    if start is None:
        raise CorpusError(f"{source.name} has no tests in it")
    return text[: start.start()], text[start.start() :]


@dataclass(frozen=True, kw_only=True)
class CrateTask(Task):
    # Source files that end in their tests. They take only that end from the fixed release.
    inline_tests: tuple[str, ...] = ()

    line_comment = "//"

    @property
    def hidden(self) -> tuple[str, ...]:
        return self.tests + self.inline_tests

    def download(self, version: str, folder: Path) -> None:
        # Unlike a dependency, this also fetches a release that was withdrawn for its bug.
        with tempfile.TemporaryDirectory() as outside_any_crate:
            run_tool(["cargo", "info", f"{self.package}@{version}"], Path(outside_any_crate))
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        unpack(next(home.glob(f"registry/cache/*/{self.package}-{version}.crate")), folder)

    def make_runnable(self, repo: Path) -> None:
        with tempfile.TemporaryDirectory() as fixed:
            self.download(self.fixed, Path(fixed))
            for path in self.inline_tests:
                code, _ = _split_at_tests(repo / path)
                _, tests = _split_at_tests(Path(fixed, path))
                (repo / path).write_text(code + tests)


TASKS = (
    CrateTask(
        id="shlex-quote-braces",
        package="shlex",
        broken="1.2.0",
        fixed="1.2.1",
        tests=(),
        inline_tests=("src/bytes.rs", "src/lib.rs"),
        fix=("src/bytes.rs",),
        quick=True,
    ),
    CrateTask(
        id="smallvec-insert-many",
        # The baseline aborts in one thread while another runs the controls.
        controls=("held", "unavailable"),
        package="smallvec",
        broken="1.6.0",
        fixed="1.6.1",
        tests=("src/tests.rs",),
        fix=("src/lib.rs",),
    ),
)
