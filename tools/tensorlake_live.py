"""Repairs the fixtures on the Tensorlake service that the environment names, and clears up there.

Exits with 1 if one is not repaired, or if anything may be left at the service.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIXRUNNER = Path(os.environ.get("FIXRUNNER_BIN", ROOT / "build" / "bin"), "fixrunner")
PHASES = ["install", "initial_test", "after_patch", "build"]


def fixrunner(home: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    env = {**os.environ, "FIXRUNNER_HOME": home, "TENSORLAKE_KEEP_SANDBOXES": "false"}
    argv = [str(FIXRUNNER), *arguments]
    return subprocess.run(argv, env=env, capture_output=True, text=True, check=False)


def repairs(home: str, fixture: str) -> bool:
    done = fixrunner(home, "fix", "--fixture", fixture, "--runner", "tensorlake", "--json")
    if not done.stdout:
        print(fixture, "did not run:", done.stderr.strip())
        return False
    run = json.loads(done.stdout)
    sandbox = run["tensorlake"]
    print(fixture, run["verdict"], sandbox["sandboxId"], sandbox["cleanupStatus"], run["message"])
    phases = [attempt["phase"] for attempt in run["attempts"]]
    control = (run["evidence"] or {}).get("control")
    found = (run["verdict"], phases, control, sandbox["cleanupStatus"])
    return found == ("fixed", PHASES, "held", "terminated")


def main() -> int:
    if not os.environ.get("TENSORLAKE_API_KEY", "").strip():
        print("Skipped: TENSORLAKE_API_KEY is not set.")
        return 0
    # It has the record of what is held at the service, so it stays unless that is all gone.
    home = tempfile.mkdtemp(prefix="fixrunner-live-")
    try:
        fixtures = sorted(path.parent.name for path in ROOT.glob("fixtures/*/fixture.json"))
        repaired = [repairs(home, fixture) for fixture in fixtures]
    finally:
        cleared = fixrunner(home, "gc", "--older-than", "0")
        if cleared.returncode == 0:
            shutil.rmtree(home)
        else:
            print(
                f"{cleared.stderr}To try again: FIXRUNNER_HOME={home} fixrunner gc --older-than 0"
            )
    return 0 if all(repaired) and cleared.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
