"""The repositories and commits to run, and how each is checked out."""

import csv
import subprocess
from dataclasses import dataclass
from pathlib import Path

HOST = "https://github.com/"
AGES = ("recent", "old")


@dataclass(frozen=True)
class Case:
    ecosystem: str
    repository: str
    age: str
    commit: str

    @property
    def name(self) -> str:
        return f"{self.repository}@{self.age}"


def all_cases() -> list[Case]:
    with Path(__file__).with_name("repositories.tsv").open(encoding="utf-8") as table:
        return [
            Case(row["ecosystem"], row["repository"], age, row[age])
            for row in csv.DictReader(table, delimiter="\t")
            for age in AGES
            if row[age] != "-"
        ]


def check_out(case: Case, clones: Path | None, folder: Path) -> None:
    """Clones as a user would, submodules included. Raises CalledProcessError."""
    git = ["git"]
    for clone in sorted(clones.glob("*/*")) if clones else []:
        url = f"{HOST}{clone.parent.name}/{clone.name}"
        for spelling in (url, f"{url}.git"):
            git += ["-c", f"url.{clone}.insteadOf={spelling}"]
    if clones:
        git += ["-c", "protocol.file.allow=always"]
    for arguments in (
        ["clone", "--no-checkout", HOST + case.repository, str(folder)],
        ["-C", str(folder), "checkout", "--detach", case.commit],
        ["-C", str(folder), "submodule", "update", "--init", "--recursive"],
    ):
        subprocess.run([*git, *arguments], check=True, capture_output=True, text=True)
