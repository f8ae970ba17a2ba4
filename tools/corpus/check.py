"""Puts a built task through the real `fixrunner fix`."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tools.corpus.scratch import scratch_copy
from tools.corpus.suite import idle_patch
from tools.corpus.task import CorpusError, Task


@dataclass(frozen=True)
class Outcome:
    """How one `fixrunner fix` ended."""

    verdict: str
    exit_code: int
    message: str
    evidence: str = "-"
    control: str = "-"


@dataclass(frozen=True)
class Result:
    task: Task
    real_fix: Outcome
    idle_patch: Outcome
    # Why the exported diff does not give the real fix's files, if it does not.
    diff_problem: str | None
    seconds: float

    def misses(self) -> list[str]:
        expectations = (
            ("the real fix", self.real_fix, ("fixed", 0)),
            ("the idle patch", self.idle_patch, ("not_fixed", 1)),
        )
        found = [
            f"{name} gave {outcome.verdict}, exit code {outcome.exit_code}: {outcome.message}"
            for name, outcome, expected in expectations
            if (outcome.verdict, outcome.exit_code) != expected
        ]
        found += [
            f"{name} has {outcome.evidence} evidence, not per_test"
            for name, outcome, _ in expectations
            if outcome.evidence != "per_test"
        ]
        if self.real_fix.control not in self.task.controls:
            expected_control = " or ".join(self.task.controls)
            found.append(f"the control is {self.real_fix.control}, not {expected_control}")
        return [*found, self.diff_problem] if self.diff_problem else found


@dataclass(frozen=True)
class Fixrunner:
    program: Path
    home: Path

    def fix(self, repo: Path, patch: Path, *flags: str) -> Outcome:
        done = subprocess.run(
            [self.program, "fix", repo, "--patch", patch, "--json", *flags],
            env={**os.environ, "FIXRUNNER_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if not done.stdout:
            return Outcome("no run", done.returncode, done.stderr.strip())
        run = json.loads(done.stdout)
        evidence = run["evidence"] or {}
        kind, control = evidence.get("kind") or "-", evidence.get("control") or "-"
        return Outcome(run["verdict"], done.returncode, run["message"], kind, control)


def _tree_after(repo: Path, patch: Path) -> str:
    with scratch_copy(repo) as scratch:
        scratch.git("apply", str(patch))
        return scratch.tree_id()


def _diff_problem(repo: Path, real_fix: Path, exported: Path) -> str | None:
    if not exported.exists():
        return "no diff was exported"
    try:
        same = _tree_after(repo, exported) == _tree_after(repo, real_fix)
    except CorpusError as error:
        return str(error)
    return None if same else "the exported diff gives other files than the real fix"


def check(task: Task, folder: Path, fixrunner: Fixrunner) -> Result:
    repo, real_fix = folder / "repo", folder / "fix.diff"
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as diffs:
        exported, idle = Path(diffs, "exported.diff"), Path(diffs, "idle.diff")
        idle.write_bytes(idle_patch(task, repo))
        return Result(
            task=task,
            real_fix=fixrunner.fix(repo, real_fix, "--output", str(exported)),
            idle_patch=fixrunner.fix(repo, idle),
            diff_problem=_diff_problem(repo, real_fix, exported),
            seconds=time.monotonic() - started,
        )
