"""A warm run after a one-line edit, in a repository of 50,000 files and in one of 500."""

import itertools
import math
import random
import shutil

from tests.bench.measuring import BUILD, FIXTURE, as_long, call, medians, smaller, timed

FEW, MANY = 500, 50_000
EDITED = "src/calculateInvoice.ts"
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]


def make_repository(folder, files):
    """The fixture, among files of 1,900 bytes that its commands do not read."""
    shutil.copytree(FIXTURE / "repo", folder)
    words = random.Random(files)
    for number in range(files - sum(path.is_file() for path in folder.rglob("*"))):
        part = folder / f"packages/part{number // 1000}" / ("test" if number % 2 else "src")
        path = part / f"module{number // 100}/file{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"// {words.randbytes(948).hex()}\n")
    for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "All"]:
        call([*GIT, *command], cwd=folder)
    return folder


def size_of(folder):
    return int(call(["du", "-sB1", folder]).split()[0])


def measure(scratch, rounds):
    folders = {files: make_repository(scratch / f"r{files}", files) for files in (FEW, MANY)}
    homes = {files: scratch / f"home{files}" for files in folders}
    edits = itertools.count()
    added = []

    def after_an_edit(files, *words):
        with (folders[files] / EDITED).open("a") as source:
            source.write(f"// Edit {next(edits)}\n")
        home = homes[files]
        before = size_of(home) if home.exists() and files == MANY else None
        argv = [BUILD / "bin/fixrunner", words[0], folders[files], *words[1:]]
        seconds = timed(lambda: call(argv, FIXRUNNER_HOME=str(home)))
        if before is not None:
            added.append(size_of(home) - before)
        return seconds

    def compare(*words):
        runs = {files: lambda files=files: after_an_edit(files, *words) for files in folders}
        took = medians(runs, rounds, pause=0.2)
        return took[MANY], f"{FEW} files", took[FEW]

    fix = compare("fix", "--patch", FIXTURE / "fix.diff")
    check = compare("check")
    most_added = max(added)
    idle = compare("fix", "--install", "", "--test", "true", "--build", "")
    return [
        as_long(f"`fix` in {MANY:,} files", *fix, 2),
        as_long(f"`check` in {MANY:,} files", *check, 2),
        smaller("The most that one of them adds to the data folder", most_added, 5e6),
        as_long("`fix` with `true` as its only command", *idle, math.inf),
    ]
