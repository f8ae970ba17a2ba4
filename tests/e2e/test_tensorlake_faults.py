"""Faults of the Tensorlake service. The `service` fixture fails a test that leaves a sandbox."""

import math
import os
import signal

import pytest
from harness import Server, free_port, pids_with, wait_for

from tests.fakes.model_server import Call, ModelServer, Turn
from tests.fakes.tensorlake.wire import Reply, amend, lose_answer, refuse

# Each command counts its runs, and the test prints what a stream of lines would garble.
INSTALL = "sh -c 'echo >>installs'"
TEST = r"""sh -c 'echo >>tests; cat installs tests; sleep 0.2; printf "a\r\n\377b"'"""
ALWAYS = math.inf
# Fields of a GuestReply, as they are on the wire.
LAST, EXITED, FILE_OUTSIDE = b"\x30\x01", b"\x22\x04\x08\x01\x10\x00", b"\x12\x06\x0a\x04../x"


def run_once(remote, project, **settings):
    return remote.fix(project, "--install", INSTALL, "--test", TEST, "--no-cache", **settings)


def cut_stream(serve):
    return Reply(200, list(serve().body)[:-1])


def every_other(action):
    hits = iter(range(10**6))
    return lambda serve: serve() if next(hits) % 2 else action(serve)


PASSING = {
    "create is rate limited": ("create", refuse(429), 2),
    "create is refused by a gateway": ("create", refuse(503), 1),
    "create times out as pending": ("create", amend(504, status="pending"), 1),
    "create times out while it is queued": ("create", amend(504, status="timeout"), 1),
    "create times out with no id": ("create", lose_answer(Reply(504, "<html>")), 1),
    "create's answer is lost": ("create", lose_answer(), 2),
    "the proxy is late": ("put_file", refuse(400, "sandbox is not running"), 2),
    "answers to uploads are lost": ("put_file", every_other(lose_answer()), ALWAYS),
    "answers to downloads are lost": ("get_file", every_other(lose_answer()), ALWAYS),
    "the guest is started twice": ("start", every_other(lose_answer(Reply(502))), ALWAYS),
    "streams stop short": ("run", every_other(cut_stream), ALWAYS),
    "the policy's answer is lost": ("update", lose_answer(), 1),
    "a terminate fails once": ("terminate", refuse(503), 1),
    "deleting a snapshot fails once": ("delete_snapshot", refuse(503), 1),
}
FATAL = {
    "quota": ("create", refuse(402, "out of credit"), "over a quota or a rate limit"),
    "rate limit": ("create", refuse(429, "too many sandboxes"), "too many sandboxes"),
    "create's answers are lost": ("create", lose_answer(), "create a sandbox: it did not answer"),
    "create's answer is junk": ("create", lose_answer(Reply(200, "[1")), "names no sandbox"),
    "no boot": ("create", amend(200, status="terminated", error_details=["full"]), "full"),
    "no URL": ("create", amend(200, sandbox_url="file:///x"), "not fit for the key"),
    "the policy is ignored": (
        "update",
        amend(200, network_policy={"allow_internet_access": False}),
        "did not change the sandbox's network policy",
    ),
    "the proxy is down": ("get_file", refuse(502), "read a file: it is unavailable"),
    "a reply is damaged": ("get_file", lose_answer(Reply(200, b"\xff")), "arrived damaged"),
    "a command has no end": ("get_file", lose_answer(Reply(200, LAST)), "was not asked for"),
    "a path leads outside": (
        "get_file",
        lose_answer(Reply(200, FILE_OUTSIDE + EXITED + LAST)),
        "was not asked for",
    ),
    "a snapshot's answer is lost": ("snapshot", lose_answer(), "could not make a snapshot"),
    "a snapshot fails": ("get_snapshot", amend(200, status="failed", error="no room"), "no room"),
}


@pytest.mark.parametrize("name", PASSING)
def test_a_passing_fault_costs_nothing_and_repeats_no_command(remote, service, project, name):
    route, action, times = PASSING[name]
    fault = service.inject(route, action, times=times)
    run = run_once(remote, project)

    assert (run["verdict"], run["restarts"]) == ("already_passing", 0), run["message"]
    assert run["attempts"][1]["commands"][0]["stdout"] == "\n\na\r\n\ufffdb"
    assert run["tensorlake"]["cleanupStatus"] == "terminated"
    assert (service.billed, service.lifecycle.snapshots) == ([], {})
    assert fault.seen > 0


@pytest.mark.parametrize("name", FATAL)
def test_a_lasting_fault_is_named_and_leaves_nothing(remote, service, project, name):
    route, action, complaint = FATAL[name]
    service.inject(route, action, times=ALWAYS)
    run = run_once(remote, project)

    assert (run["verdict"], run["exitCode"]) == ("infra_error", 3)
    assert complaint in run["message"]
    assert (service.billed, service.lifecycle.snapshots) == ([], {})


def test_a_wrong_key_is_named_but_not_shown(remote, project):
    run = run_once(remote, project, TENSORLAKE_API_KEY="tl_wrong_key")

    assert run["verdict"] == "infra_error"
    assert "it refused TENSORLAKE_API_KEY" in run["message"]
    assert "tl_wrong_key" not in run["message"]


def test_a_service_that_is_not_there_is_named(remote, project):
    run = run_once(remote, project, TENSORLAKE_API_URL=f"http://127.0.0.1:{free_port()}")

    assert run["verdict"] == "infra_error"
    assert "could not create a sandbox: it did not answer" in run["message"]


@pytest.mark.parametrize("named", ["false", "true"])
def test_a_lost_sandbox_is_found_among_others_which_are_spared(
    remote, service, project, tmp_path, named
):
    others = {"FIXRUNNER_HOME": str(tmp_path / "other"), "TENSORLAKE_KEEP_SANDBOXES": "true"}
    for _ in range(2):
        remote.fix(project, "--install", "", "--test", "true", **others)
    theirs = service.billed
    service.inject("create", lose_answer())

    assert run_once(remote, project, TENSORLAKE_USE_NAMED_SANDBOXES=named)["exitCode"] == 0
    assert (len(theirs), service.billed) == (2, theirs)
    remote.run("gc", "--older-than", "0", **others)


def test_a_failed_terminate_is_reported_and_made_good_later(remote, service, project):
    service.inject("terminate", refuse(500), times=ALWAYS)
    run = run_once(remote, project)

    assert (run["verdict"], run["tensorlake"]["cleanupStatus"]) == ("already_passing", "failed")
    assert "may still be running" in remote.run("show", run["id"]).stdout
    assert "could not terminate a sandbox" in remote.run("gc").stderr
    assert "2 of its sandboxes and snapshots could not be removed" in remote.run("doctor").stdout
    service.faults.clear()
    assert remote.run("runs").returncode == 0
    assert service.billed == []


class Sleeper:
    """A run whose test sleeps, through a server."""

    def __init__(self, server, project):
        self.server = server
        self.word = f"600.{os.getpid()}"
        self.id = server.start_run(
            source={"type": "localPath", "path": str(project)},
            commands={"install": False, "test": ["sleep", self.word]},
        )
        wait_for(self.pids, "the test to start")

    def pids(self):
        return pids_with(f"sleep\0{self.word}\0")

    def await_restart(self, number):
        run = self.server.wait_run(
            self.id, lambda run: run["finalStatus"] or run["restarts"] >= number
        )
        assert (run["finalStatus"], run["restarts"]) == (None, number), run["message"]

    def infra_error(self):
        run = self.server.wait_run(self.id)
        assert run["verdict"] == "infra_error", run["message"]
        return run["message"]


@pytest.fixture
def sleeper(service, tmp_path, project):
    settings = {"ALLOW_CUSTOM_REPO_PATHS": "true", "ALLOWED_COMMANDS": "sleep"}
    with Server(tmp_path, RUNNER_DEFAULT="tensorlake", **service.settings, **settings) as server:
        yield Sleeper(server, project)


def machine_of(service):
    (sandbox_id,) = service.billed
    return service.lifecycle.sandboxes[sandbox_id].machine


def test_a_cancel_terminates_the_sandbox(service, sleeper):
    sleeper.server.request("POST", f"/api/runs/{sleeper.id}/cancel")
    run = sleeper.server.wait_run(sleeper.id)

    assert (run["verdict"], run["tensorlake"]["cleanupStatus"]) == ("cancelled", "terminated")
    assert (service.billed, sleeper.pids()) == ([], [])


@pytest.mark.parametrize("victim", ["executor", "sandbox"])
def test_a_run_that_loses_something_begins_again_in_a_new_sandbox(service, sleeper, victim):
    (first,) = service.billed
    if victim == "executor":
        os.kill(sleeper.server.pid_of("executor"), signal.SIGKILL)
    else:
        service.lifecycle.end(service.lifecycle.sandboxes[first], "Preempted")

    sleeper.await_restart(1)
    wait_for(lambda: first not in service.billed and sleeper.pids(), "the second start")


def test_an_executor_killed_before_it_learns_the_id_leaves_no_sandbox(service, sleeper):
    def kill_the_executor(serve):
        serve()
        os.kill(sleeper.server.pid_of("executor"), signal.SIGKILL)

    service.inject("create", kill_the_executor)
    service.lifecycle.end(service.lifecycle.sandboxes[service.billed[0]], "Preempted")

    sleeper.await_restart(2)
    wait_for(lambda: sleeper.pids() and len(service.billed) == 1, "the orphan's end")


def test_a_command_that_the_kernel_kills_for_memory_is_no_failing_test(service, sleeper):
    machine_of(service).count_oom_kills(1)
    os.kill(*sleeper.pids(), signal.SIGKILL)

    assert "all of the sandbox's memory (TENSORLAKE_MEMORY_MB)" in sleeper.infra_error()


def test_nor_is_a_guest_that_it_kills(service, sleeper):
    machine = machine_of(service)
    (guest,) = (one for one in [*machine.processes.values()] if "serve" in one.info["args"])
    guest.oom_killed = True
    machine.signal(guest, signal.SIGKILL)

    assert "fixrunner-guest was killed for lack of memory" in sleeper.infra_error()


def test_a_sandbox_does_not_idle_out_while_the_model_thinks(remote, service, project):
    def script():
        (sandbox_id,) = service.billed
        waiting = service.lifecycle.sandboxes[sandbox_id]
        since = waiting.last_traffic
        wait_for(lambda: waiting.last_traffic > since, "a sign of life")
        yield "I give up."

    with ModelServer(script()) as model:
        assert (
            remote.fix(project, "--install", "", **model.settings("openai"))["verdict"]
            == "no_patch"
        )


def test_model_calls_stop_when_the_sandbox_is_gone(remote, service, project):
    def script():
        while True:
            service.lifecycle.end(service.lifecycle.sandboxes[service.billed[0]], "Timeout")
            yield Turn(calls=[Call("bash", {"command": "ls"})])

    with ModelServer(script()) as model:
        run = remote.fix(project, "--install", "", **model.settings("openai"))

    assert (run["verdict"], len(model.requests)) == ("infra_error", 1 + run["restarts"])
    assert "Tensorlake ended the sandbox" in run["message"]
