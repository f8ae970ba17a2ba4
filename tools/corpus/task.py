"""What a task is, whatever its language, and how it is laid out on disk."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar


class CorpusError(Exception):
    """A step failed. The message says which, for the user."""


def run_tool(argv: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> bytes:
    """Run a program that must succeed, and give its standard output."""
    try:
        done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, check=False)
    except OSError as error:
        raise CorpusError(f"cannot run {argv[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise CorpusError(f"`{' '.join(argv)}` failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a release's .tar.gz, less the one folder that holds all of it."""
    run_tool(["tar", "--strip-components=1", "--no-same-owner", "-xzf", str(archive)], folder)


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A release with a bug, the tests of a later release, and that release's fix."""

    id: str
    package: str
    broken: str
    fixed: str
    # Files and folders that the broken repository takes from the fixed release.
    tests: tuple[str, ...]
    # The source files that the fix changes. The first one is in both releases.
    fix: tuple[str, ...]
    # Cheap enough for every CI run.
    quick: bool = False
    # What the confirming round's control tests may show for the real fix.
    controls: tuple[str, ...] = ("held",)

    line_comment: ClassVar[str]

    @property
    def hidden(self) -> tuple[str, ...]:
        """The paths that an engine sees as the broken release has them, if tests are hidden."""
        return self.tests

    @abstractmethod
    def download(self, version: str, folder: Path) -> None:
        """Unpack a published release into an empty folder."""

    def make_runnable(self, repo: Path) -> None:  # noqa: B027
        """Give the repository what its tests need, so that its commands can be detected."""
