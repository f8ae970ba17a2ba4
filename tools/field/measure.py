"""Puts one case through the real `fixrunner fix`."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.field.cases import Case, check_out

PASSING_SHARE = 0.95


@dataclass(frozen=True)
class Result:
    passed: int = 0
    failed: int = 0
    seconds: float = 0
    toolchains: str = ""
    # Whether a second run ran no install.
    reused: bool = False
    # What fixrunner said of the run.
    message: str = ""

    @property
    def works(self) -> bool:
        return self.passed > 0 and self.passed >= PASSING_SHARE * (self.passed + self.failed)


@dataclass(frozen=True)
class Fixrunner:
    program: Path
    home: Path

    def call(self, command: str, folder: Path, *flags: str) -> dict[str, Any]:
        """Gives the run. A request that is refused has only a message."""
        # With no model, a run only shows how the tests stand.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("ANTHROPIC_", "OPENAI_", "MODEL"))
        }
        done = subprocess.run(
            [self.program, command, folder, "--json", *flags],
            env={**environment, "FIXRUNNER_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if not done.stdout:
            return {"attempts": [], "message": done.stderr.strip()}
        run: dict[str, Any] = json.loads(done.stdout)
        return run


def _attempts(run: dict[str, Any], phase: str) -> list[dict[str, Any]]:
    return [attempt for attempt in run["attempts"] if attempt["phase"] == phase]


def measure(case: Case, clones: Path | None, fixrunner: Fixrunner, record: Path) -> Result:
    """Leaves the whole first run in `record`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, case.repository.split("/")[1])
        try:
            check_out(case, clones, folder)
        except subprocess.CalledProcessError as error:
            return Result(message=f"It could not be checked out: {error.stderr.strip()}")
        started = time.monotonic()
        run = fixrunner.call("fix", folder)
        seconds = time.monotonic() - started
        record.write_text(json.dumps(run, indent=1), encoding="utf-8")
        tested = _attempts(run, "initial_test")
        # Only its install matters, so its tests are cut short.
        again = fixrunner.call("fix", folder, "--timeout", "1") if tested else {"attempts": []}
    counts = (tested[0]["tests"] if tested else None) or {}
    return Result(
        passed=counts.get("passed", 0),
        failed=counts.get("failed", 0),
        seconds=seconds,
        toolchains=", ".join(f"{t['name']} {t['version']}" for t in run.get("toolchains", [])),
        reused=bool(_attempts(again, "initial_test"))
        and all(attempt["cached"] for attempt in _attempts(again, "install")),
        message=run["message"],
    )
