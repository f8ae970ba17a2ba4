"""A cancel while Tensorlake keeps the executor waiting. No lease runs out in these tests."""

import contextlib
import signal
import socket
import threading

import pytest
from cluster import Cluster
from harness import Server, wait_for

SETTINGS = {
    "ALLOW_CUSTOM_REPO_PATHS": "true",
    "ALLOWED_COMMANDS": "sh",
    "LEASE_SECONDS": "3600",
    "RUNNER_DEFAULT": "tensorlake",
}
# The executor itself gives up on a request after 30 seconds of silence.
BEFORE_ANY_TIMEOUT = 25


class Hold:
    """A fault that keeps a request open until the block ends. It has its effect before or after."""

    def __init__(self, *, served_first=True):
        self.served_first = served_first
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, serve):
        reply = serve() if self.served_first else None
        self.reached.set()
        self.released.wait()
        return reply or serve()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.released.set()


@pytest.fixture
def api(service, tmp_path):
    with Server(tmp_path / "home", **SETTINGS, **service.settings) as server:
        yield server


def start(api, project):
    succeed = ["sh", "-c", "true"]
    return api.start_run(
        source={"type": "localPath", "path": str(project)},
        commands={"install": succeed, "test": succeed},
    )


def cancel_at(hold, api, project):
    run_id = start(api, project)
    wait_for(hold.reached.is_set, "the request")
    api.request("POST", f"/api/runs/{run_id}/cancel")
    wait_for(lambda: api.read(f"/api/runs/{run_id}")["finalStatus"], "the end", BEFORE_ANY_TIMEOUT)
    assert api.read(f"/api/runs/{run_id}")["verdict"] == "cancelled"


def await_nothing_left(service):
    wait_for(
        lambda: service.lifecycle.sandboxes and not (service.billed or service.lifecycle.snapshots),
        "the removal of all that was made",
        BEFORE_ANY_TIMEOUT,
    )


WAITS = {
    "create": "create",
    "boot": "get",
    "sending the guest": "put_file",
    "installing the guest": "run",
    "starting the guest": "start",
    "upload": "get_file",
    "network policy": "update",
    "snapshot": "snapshot",
    "finishing a snapshot": "get_snapshot",
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_cancel_needs_no_answer_and_leaves_nothing(api, service, project, wait):
    service.lifecycle.starts_pending = True
    with Hold() as hold:
        service.inject(WAITS[wait], hold)
        cancel_at(hold, api, project)
        await_nothing_left(service)


def test_a_sandbox_that_appears_after_the_cancel_is_terminated(api, service, project):
    with Hold(served_first=False) as hold:
        service.inject("create", hold)
        cancel_at(hold, api, project)
        assert service.lifecycle.sandboxes == {}
    await_nothing_left(service)


def test_a_cancel_does_not_wait_for_the_check_of_a_cached_snapshot(api, service, project):
    assert api.wait_run(start(api, project))["verdict"] == "already_passing"
    made = len(service.lifecycle.sandboxes)
    with Hold() as hold:
        service.inject("get_snapshot", hold)
        cancel_at(hold, api, project)

    assert len(service.lifecycle.sandboxes) == made


def test_an_interrupted_command_leaves_no_sandbox(remote, service, project):
    service.lifecycle.starts_pending = True
    with Hold() as hold:
        service.inject("create", hold)
        with remote.start("fix", project, "--test", "true") as command:
            wait_for(hold.reached.is_set, "the request")
            command.send_signal(signal.SIGINT)
            command.communicate(timeout=BEFORE_ANY_TIMEOUT)

        assert (len(service.lifecycle.sandboxes), service.billed) == (1, [])


class Relay:
    """Passes one connection on to an executor. Its answers wait while `answering` is clear."""

    def __init__(self, executor):
        self.answering = threading.Event()
        self.answering.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        host, port = executor.address.split(":")
        threading.Thread(target=self.serve, args=((host, int(port)),), daemon=True).start()

    def serve(self, target):
        def copy(source, sink, may_pass):
            with contextlib.suppress(OSError):
                while (data := source.recv(1 << 16)) and may_pass():
                    sink.sendall(data)

        with self.listener, self.listener.accept()[0] as near:
            far = socket.create_connection(target)
            threading.Thread(target=copy, args=(near, far, lambda: True), daemon=True).start()
            with far:
                copy(far, near, self.answering.wait)


def test_a_cancel_that_overtakes_the_answer_releases_the_workspace(service, project, tmp_path):
    settings = {**SETTINGS, "EXECUTOR_TOKEN": "a-token-for-this-test-0123456789"}
    with Cluster(tmp_path / "cluster") as cluster:
        executor = cluster.add(
            "executor", EXECUTOR_LISTEN="127.0.0.1:0", **settings, **service.settings
        )
        relay = Relay(executor)
        cluster.serve([relay], **settings)
        service.inject("start", lambda serve: relay.answering.clear() or serve())
        try:
            run_id = start(cluster, project)
            wait_for(lambda: "made workspace" in executor.log.read_text(), "the executor's answer")
            assert len(service.billed) == 1
            cluster.request("POST", f"/api/runs/{run_id}/cancel")
            await_nothing_left(service)
        finally:
            relay.answering.set()

        assert cluster.wait_run(run_id)["verdict"] == "cancelled"
