"""Runs clang-tidy on the given files, less those that passed before and would be read the same.

Most of its time goes to the libraries' headers, so a folder of the product is read as one unit.
That also finds names which would clash in the compiler's batches.

A pass leaves a stamp in the user's cache folder. Its name covers the linter, its settings, the
files' flags, and every byte of the files and of all that they include.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATABASE = ROOT / "build" / "lint" / "compile_commands.json"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fixrunner-tidy")
TIDY = ["clang-tidy-19", "-p", str(DATABASE.parent), "--quiet", f"--config-file={ROOT}/.clang-tidy"]
STARTED = time.time()
# This check sees only a unit's main file.
ONLY_USINGS = "--checks=-*,misc-unused-using-decls"
USING = re.compile(r"^\s*using [\w:]+;", re.MULTILINE)


@dataclass(frozen=True)
class Stamp:
    key: str
    inputs: list[str]

    @property
    def path(self) -> Path:
        return STAMPS / hashlib.sha256(self.key.encode()).hexdigest()

    def record(self) -> None:
        """Does nothing after an edit, since what passed is then not what the name covers."""
        if all(os.stat(path).st_ctime < STARTED for path in self.inputs):
            self.path.touch()


@functools.cache
def digest_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def find_stamps() -> dict[Path, Stamp]:
    """By source file. One that is not in the build, or whose includes are missing, has none."""
    scan = subprocess.run(
        ["clang-scan-deps-19", f"--compilation-database={DATABASE}", "--format=experimental-full"],
        capture_output=True,
        check=False,
    )
    version = subprocess.check_output([TIDY[0], "--version"], text=True)
    linter = [version, digest_of(__file__), digest_of(f"{ROOT}/.clang-tidy")]
    flags = {entry["file"]: entry["command"] for entry in json.loads(DATABASE.read_bytes())}
    stamps = {}
    for unit in json.loads(scan.stdout)["translation-units"]:
        for command in unit["commands"]:
            source = command["input-file"]
            inputs = sorted(set(command["file-deps"]))
            contents = [f"{path} {digest_of(path)}" for path in inputs]
            # Without the root, so that checkouts in different places share their stamps.
            key = "\n".join([*linter, flags[source], *contents]).replace(str(ROOT), "")
            stamps[Path(source)] = Stamp(key, inputs)
    return stamps


def units_of(sources: list[Path]) -> list[list[Path]]:
    units: dict[Path, list[Path]] = {}
    for source in sources:
        stands_alone = source.name == "main.cc" or source.is_relative_to(ROOT / "tests")
        units.setdefault(source if stands_alone else source.parent, []).append(source)
    return list(units.values())


def tidy(source: Path, *flags: str) -> bool:
    argv = [*TIDY, "--extra-arg=-fno-caret-diagnostics", *flags, str(source)]
    return subprocess.run(argv, check=False).returncode == 0


def passes(unit: list[Path], stamps: dict[Path, Stamp]) -> bool:
    known = [stamps[source] for source in unit if source in stamps]
    stamp = Stamp("".join(one.key for one in known), [path for one in known for path in one.inputs])
    has_stamp = len(known) == len(unit)
    if has_stamp and stamp.path.exists():
        return True
    *others, last = unit
    results = [tidy(last, *(f"--extra-arg=-include{other}" for other in others))]
    results += [tidy(other, ONLY_USINGS) for other in others if USING.search(other.read_text())]
    if has_stamp and all(results):
        stamp.record()
    return all(results)


def main() -> int:
    STAMPS.mkdir(parents=True, exist_ok=True)
    stamps = find_stamps()
    units = units_of([Path(name).resolve() for name in sys.argv[1:]])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: passes(unit, stamps), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
