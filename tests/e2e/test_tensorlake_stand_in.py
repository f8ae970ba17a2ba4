"""The vendor's SDK takes the stand-in for the service, and sends it what fixrunner does."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SUM_FIX, Cli

from tests.fakes.tensorlake.server import TensorlakeServer

SDK = ROOT / "build/tools/tensorlake/lib/node_modules"


def drive_with_sdk(service):
    script = Path(__file__).with_name("tensorlake_sdk.cjs")
    env = {"PATH": os.environ["PATH"], "NODE_PATH": str(SDK), **service.settings}
    done = subprocess.run(
        ["node", script], env=env, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr


def shape(value):
    """The paths of a JSON value, with their types."""
    if not isinstance(value, dict):
        return {("", type(value))}
    return {(f"{key}.{path}", kind) for key in value for path, kind in shape(value[key])}


@pytest.mark.parametrize("starts_pending", [False, True])
def test_the_sdk_works_against_it(sandbox, tmp_path, starts_pending):
    with TensorlakeServer(tmp_path) as service:
        service.lifecycle.starts_pending = starts_pending
        drive_with_sdk(service)

        assert (service.billed, service.lifecycle.snapshots) == ([], {})
        assert len(service.lifecycle.sandboxes) == 2


def test_fixrunner_sends_no_field_that_the_sdk_does_not(sandbox, tmp_path, project):
    with TensorlakeServer(tmp_path / "a") as theirs, TensorlakeServer(tmp_path / "b") as ours:
        drive_with_sdk(theirs)
        options = {"DEFAULT_IMAGE": "custom", "DISK_MB": "10240", "USE_NAMED_SANDBOXES": "true"}
        settings = {f"TENSORLAKE_{key}": value for key, value in options.items()}
        cli = Cli(tmp_path / "home", **ours.settings, **settings)
        assert cli.fix(project, "--runner", "tensorlake", patch=SUM_FIX)["verdict"] == "fixed"

    for route in ("create", "snapshot", "start", "run"):
        sent, known = (set().union(*map(shape, one.bodies(route))) for one in (ours, theirs))
        assert sent
        assert sent - known == set(), route
