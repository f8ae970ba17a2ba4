"""The bound on the calls that a gRPC listener serves at once."""

import contextlib
import http.client
import os
import resource
from urllib.parse import urlsplit

from harness import Server, wait_for
from rest_helpers import PRINT_AND_HANG, curl, upload

BOUND = 2000


def watch(server, run_id, streams):
    """Whether the run's events began to come. The stream then stays open."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
    connection.request("GET", f"/api/runs/{run_id}/events")
    answer = connection.getresponse()
    if answer.status == 200 and answer.readline().startswith(b"id: "):
        streams.callback(connection.close)
        return True
    assert answer.status in (200, 429)
    connection.close()
    return False


def test_streams_are_served_up_to_the_bound_and_then_callers_hear_busy(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    archive = tmp_path / "source.zip"
    archive.write_bytes(bytes(100_000))
    with Server(tmp_path / "home", TEST_TIMEOUT_SECONDS="999") as server:
        run_id = server.start_run(source=upload(server), commands=PRINT_AND_HANG)
        with contextlib.ExitStack() as streams:
            assert all(watch(server, run_id, streams) for _ in range(1000))
            assert server.request("GET", "/api/runs").status == 200

            served = 1000 + sum(watch(server, run_id, streams) for _ in range(BOUND - 1000 + 10))
            assert BOUND - 10 <= served <= BOUND
            assert len(os.listdir(f"/proc/{server.pid_of('orchestrator')}/task")) < BOUND + 100

            refused = server.request("GET", "/api/runs")
            assert (refused.status, refused.headers["retry-after"]) == (429, "5")
            assert refused.json()["error"].startswith("too busy: ")
            assert curl(server, "/api/uploads", "-F", f"file=@{archive}").status == 429
            assert "too busy: " in server.cli.run("runs", "--server", server.grpc).stderr
            # The owner socket has threads of its own.
            assert run_id[:8] in server.cli.run("runs").stdout
        wait_for(lambda: server.request("GET", "/api/runs").status == 200, "room for calls")
