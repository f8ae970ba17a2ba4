"""A throwaway git work tree, for making diffs and applying them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.corpus.task import run_tool


@dataclass(frozen=True)
class Scratch:
    root: Path

    def git(self, *words: str) -> bytes:
        # The user's settings could change prefixes, line ends or which repository is meant.
        env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_SYSTEM": os.devnull,
        }
        return run_tool(["git", *words], self.root, env)

    def tree_id(self) -> str:
        """The same for two trees only if all their paths, modes and bytes are."""
        self.git("add", "--all", "--force")
        return self.git("write-tree").decode().strip()

    def diff_since(self, tree_id: str) -> bytes:
        return self.git("diff", tree_id, self.tree_id())


@contextmanager
def scratch_copy(repo: Path) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder))
        shutil.copytree(repo, scratch.root, dirs_exist_ok=True)
        scratch.git("init", "--quiet")
        # Outranks a package's own .gitattributes, which may ask for other line ends.
        (scratch.root / ".git/info").mkdir(exist_ok=True)
        (scratch.root / ".git/info/attributes").write_text("* -text diff\n")
        yield scratch
