"""Runs clang-tidy on the given files, less those that passed before and would be read the same.

A pass leaves a stamp in the user's cache folder. Its name covers the linter, its settings, the
file's flags, and every byte of the file and of all that it includes.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATABASE = ROOT / "build" / "compile_commands.json"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fixrunner-tidy")
TIDY = ["clang-tidy-19", "-p", str(DATABASE.parent), "--quiet", f"--config-file={ROOT}/.clang-tidy"]
STARTED = time.time()


@dataclass(frozen=True)
class Stamp:
    path: Path
    inputs: list[str]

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
            stamps[Path(source)] = Stamp(STAMPS / hashlib.sha256(key.encode()).hexdigest(), inputs)
    return stamps


def passes(source: Path, stamp: Stamp | None) -> bool:
    if stamp and stamp.path.exists():
        return True
    argv = [*TIDY, "--extra-arg=-fno-caret-diagnostics", str(source)]
    if subprocess.run(argv, check=False).returncode != 0:
        return False
    if stamp:
        stamp.record()
    return True


def main() -> int:
    STAMPS.mkdir(parents=True, exist_ok=True)
    stamps = find_stamps()
    sources = [Path(name).resolve() for name in sys.argv[1:]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(source, stamps.get(source)), sources))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
