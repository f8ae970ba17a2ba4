"""Runs that are cancelled, or whose services are killed under them."""

import os
import signal
import uuid

import pytest
from harness import Server, phases, pids_with, wait_for

SETTINGS = {"ALLOW_CUSTOM_REPO_PATHS": "true", "ALLOWED_COMMANDS": "sh", "LEASE_SECONDS": "2"}


class SlowRun:
    """A run whose test command sleeps, and can be found among the machine's processes."""

    def __init__(self, server, project, seconds):
        self.marker = f"slow-{uuid.uuid4()}"
        self.id = server.start_run(
            source={"type": "localPath", "path": str(project)},
            commands={
                "install": ["sh", "-c", "true"],
                "test": ["sh", "-c", f"sleep {seconds}; : {self.marker}"],
            },
        )

    def processes(self):
        return pids_with(self.marker)


def test_cancel_ends_the_command_and_frees_the_slot(tmp_path, project):
    with Server(tmp_path / "home", MAX_PARALLEL_RUNS="1", **SETTINGS) as server:
        first, second = SlowRun(server, project, 999), SlowRun(server, project, 0)
        wait_for(first.processes, "the test command")
        assert server.request("GET", f"/api/runs/{second.id}").json()["status"] == "queued"

        assert server.cli.run("cancel", first.id[:8]).returncode == 0

        run = server.wait_run(first.id)
        assert (run["status"], run["verdict"]) == ("error", "cancelled")
        assert phases(run) == [("install", "passed"), ("initial_test", "error")]
        wait_for(lambda: not first.processes(), "the command to end")
        assert server.wait_run(second.id)["verdict"] == "already_passing"


@pytest.mark.parametrize("service", ["orchestrator", "executor"])
def test_a_run_begins_again_when_a_service_is_killed(tmp_path, project, service):
    with Server(tmp_path / "home", **SETTINGS) as server:
        slow = SlowRun(server, project, 4)
        before = set(wait_for(slow.processes, "the test command"))

        os.kill(server.pid_of(service), signal.SIGKILL)

        run = server.wait_run(slow.id)
        assert (run["verdict"], run["restarts"]) == ("already_passing", 1)
        assert phases(run) == [("install", "passed"), ("initial_test", "passed")]
        assert run["attempts"][0]["cached"]
        assert not before & set(slow.processes())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_accepted_runs_outlive_all_the_services(tmp_path, project, how):
    home = tmp_path / "home"
    server = Server(home, MAX_PARALLEL_RUNS="1", **SETTINGS)
    runs = [SlowRun(server, project, 3), SlowRun(server, project, 0)]
    wait_for(runs[0].processes, "the test command")
    server.stop(how)
    wait_for(lambda: not pids_with(str(home), "environ"), "the services to end")
    wait_for(lambda: not runs[0].processes(), "the command to end")
    (project / "sum.js").unlink()

    with Server(home, **SETTINGS) as server:
        assert [server.wait_run(run.id)["verdict"] for run in runs] == ["already_passing"] * 2
