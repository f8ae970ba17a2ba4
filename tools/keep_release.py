"""Keeps this release's stored data and protos in tests/released, for later ones to be tested on.

Run it once for each release, from the root, after `./dev test`.
"""

import contextlib
import importlib
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tests.fakes.model_server import Call, ModelServer, Turn

ROOT = Path(__file__).resolve().parents[1]


def describe_protos() -> bytes:
    protos = sorted((ROOT / "proto/fixrunner").rglob("*.proto"))
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["protoc", "-I", ROOT / "proto", "-o", out.name, *protos], check=True)
        return out.read()


def fill(home: Path) -> dict[str, Any]:
    """Stores some of everything. Gives what the API says of it."""
    sys.path.append(str(ROOT / "tests/e2e"))
    harness, rest, suites = map(importlib.import_module, ["harness", "rest_helpers", "suites"])
    edit = Call("edit", {"path": "sum.js", "old": "a - b", "new": "a + b"})
    with (
        ModelServer([Turn(calls=[edit]), "It subtracted."]) as model,
        harness.Server(home, **model.settings("anthropic")) as server,
    ):
        source = rest.upload(server)
        request = {"source": source, "commands": rest.SUM_COMMANDS}
        run_id = server.wait_run(server.start_run(**request))["id"]
        tasks = [suites.rest_task("sum", source, harness.SUM_FIX, suites.BREAKING)]
        report = suites.wait_eval(server, suites.start_eval(server, tasks=tasks, samples=2))
        paths = [
            f"/api/runs/{run_id}{part}" for part in ("", "/events", "/diff", "/attempts/1/tests")
        ]
        paths += [f"/api/runs/{result['runId']}" for result in report["results"]]
        answers = {path: server.read(path) for path in [*paths, f"/api/evals/{report['id']}"]}
        queued = server.start_run(**request, patch=harness.SUM_FIX)
    return {"upload": source["uploadId"], "queuedRun": queued, "answers": answers}


def main() -> None:
    version = subprocess.check_output([ROOT / "build/bin/fixrunner", "--version"], text=True)
    folder = ROOT / "tests/released" / version.split()[-1]
    (folder / "data").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        (folder / "answers.json").write_text(json.dumps(fill(home), indent=1) + "\n")
        shutil.copytree(home / "uploads", folder / "data/uploads")
        with contextlib.closing(sqlite3.connect(home / "fixrunner.sqlite")) as database:
            database.execute("VACUUM INTO ?", [str(folder / "data/fixrunner.sqlite")])
    (folder / "protos.binpb").write_bytes(describe_protos())


if __name__ == "__main__":
    main()
