"""`fixrunner fix`, against the same commands by hand."""

import shutil
import tempfile
from pathlib import Path

from tests.bench.measuring import BUILD, FIXTURE, QUIET_NPM, as_long, call, faster, medians, timed


def measure(scratch, rounds):
    project = scratch / "project"
    shutil.copytree(FIXTURE / "repo", project, ignore=shutil.ignore_patterns("package-lock.json"))
    patch = FIXTURE / "fix.diff"

    def new_folder():
        return Path(tempfile.mkdtemp(dir=scratch))

    def by_hand(folder):
        shutil.copytree(project, folder, dirs_exist_ok=True)
        call(["npm", "install"], cwd=folder, **QUIET_NPM)
        call(["npm", "test"], exit_code=1, cwd=folder, **QUIET_NPM)
        call(["git", "apply", patch], cwd=folder)
        call(["npm", "test"], cwd=folder, **QUIET_NPM)
        call(["npm", "run", "build"], cwd=folder, **QUIET_NPM)

    def fix(home, confirm):
        argv = [BUILD / "bin/fixrunner", "fix", project, "--patch", patch, "--confirm", confirm]
        call(argv, FIXRUNNER_HOME=str(home))

    warm = new_folder()
    contestants = {
        "by hand": lambda: timed(by_hand, new_folder()),
        "repeat": lambda: timed(fix, warm, "0"),
        "confirmed": lambda: timed(fix, warm, "1"),
        "cold": lambda: timed(fix, new_folder(), "0"),
    }
    took = medians(contestants, rounds, pause=0.2)
    return [
        faster("Repeat fix, `--confirm 0`", took["repeat"], "by hand", took["by hand"], 2.2),
        faster("Repeat fix, confirmed", took["confirmed"], "by hand", took["by hand"], 1.4),
        as_long("First fix, `--confirm 0`", took["cold"], "by hand", took["by hand"], 1.1),
    ]
