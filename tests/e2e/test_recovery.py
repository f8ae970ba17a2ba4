"""Runs that are cancelled, or whose services are killed under them."""

import os
import signal
import uuid

import pytest
from harness import Server, phases, pids_with, wait_for
from rest_helpers import only_test, upload

from tests.fakes.model_server import Call, ModelServer, Turn, Usage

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


def costly(name, **arguments):
    return Turn(calls=[Call(name, arguments)], usage=Usage(input=5000, output=10))


@pytest.mark.parametrize(("lost_in", "verdict"), [("tests", "fixed"), ("work", "infra_error")])
def test_a_lost_executor_is_never_blamed_on_the_model(tmp_path, lost_in, verdict):
    marker = f"slow-{uuid.uuid4()}"
    work = "touch fixed" if lost_in == "tests" else f"touch fixed; sleep 999; : {marker}"
    test = f"test -e fixed && sleep 3 && : {marker}"
    with (
        ModelServer([costly("bash", command=work)]) as model,
        Server(tmp_path, MODEL_MAX_TOKENS="5000", **model.settings("openai"), **SETTINGS) as server,
    ):
        commands = only_test("sh", "-c", test)
        run_id = server.start_run(source=upload(server), commands=commands, confirm=0)
        wait_for(lambda: model.requests and pids_with(marker), "the command")
        os.kill(server.pid_of("executor"), signal.SIGKILL)
        run = server.wait_run(run_id)

    assert (run["verdict"], run["restarts"], len(model.requests)) == (verdict, 1, 1)
    assert run["changedFiles"] == (["fixed"] if verdict == "fixed" else [])


def test_after_a_restart_a_model_goes_on_from_its_last_change(tmp_path):
    marker = f"slow-{uuid.uuid4()}"
    test = f"test -e half && sleep 2 && test -e whole && : {marker}"
    script = [costly("bash", command="touch half"), "Half."]
    script += [costly("bash", command="git status --short; touch whole"), "Whole."]
    with (
        ModelServer(script) as model,
        Server(tmp_path, **model.settings("openai"), **SETTINGS) as server,
    ):
        commands = only_test("sh", "-c", test)
        run_id = server.start_run(source=upload(server), commands=commands, confirm=0)
        wait_for(lambda: model.requests and pids_with(marker), "the first change's tests")
        os.kill(server.pid_of("executor"), signal.SIGKILL)
        run = server.wait_run(run_id)

    assert (run["verdict"], run["restarts"]) == ("fixed", 1)
    assert "An earlier change of yours" in model.requests[2].last_text
    assert model.requests[3].results[0].startswith("?? half\n")
    assert "b/half" in run["diff"]
