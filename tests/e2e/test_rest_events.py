import contextlib
import http.client
import json
import os
import signal
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import SUM_FIX, Server, wait_for
from rest_helpers import PRINT_AND_HANG, SUM_COMMANDS, curl, upload


def parse(lines):
    """Yields each event's data, once it has checked the event's id against it."""
    fields = {}
    for line in lines:
        if line.strip():
            name, _, value = line.decode().partition(":")
            fields[name] = value
        elif "data" in fields:
            event = json.loads(fields.pop("data"))
            assert event["number"] == int(fields.pop("id"))
            yield event


def replay(server, run_id, *flags, query=""):
    return list(parse(curl(server, f"/api/runs/{run_id}/events{query}", *flags).body.splitlines()))


@contextlib.contextmanager
def follow(server, run_id):
    """The live events that come after the run's first output."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
    with contextlib.closing(connection):
        connection.request("GET", f"/api/runs/{run_id}/events")
        with connection.getresponse() as answer:
            assert answer.headers["content-type"] == "text/event-stream"
            events = parse(answer)
            assert next(event for event in events if event["type"] == "output")["text"] == "up\n"
            yield events


def start_hanging_run(server):
    return server.start_run(source=upload(server), commands=PRINT_AND_HANG)


def is_ready(server):
    with contextlib.suppress(OSError):
        return server.request("GET", "/ready").status == 200
    return False


def open_sockets(pid):
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += os.readlink(descriptor).startswith("socket:")
    return count


@pytest.fixture(scope="module")
def ended(server):
    """A run's id, and the events that were seen while it ran."""
    run_id = server.start_run(source=upload(server), commands=SUM_COMMANDS, patch=SUM_FIX)
    return run_id, replay(server, run_id)


def test_the_stream_is_numbered_without_gaps_and_ends_with_the_verdict(ended):
    _, events = ended
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert {event["type"] for event in events} == {"status", "attempt", "output"}
    assert (events[-1]["finalStatus"], events[-1]["verdict"]) == ("passed", "fixed")


@pytest.mark.parametrize("flags", [[], ["--http1.0"]])
def test_a_replay_equals_what_was_seen_live(server, ended, flags):
    run_id, events = ended
    assert replay(server, run_id, *flags) == events


def test_a_stream_resumes_after_the_last_event_seen(server, ended):
    run_id, events = ended
    assert replay(server, run_id, query="?after=2") == events[2:]
    assert replay(server, run_id, "-H", "Last-Event-ID: 3", query="?after=2") == events[3:]


def test_resuming_at_the_end_tells_the_browser_to_stop(server, ended):
    run_id, events = ended
    header = f"Last-Event-ID: {len(events)}"
    assert curl(server, f"/api/runs/{run_id}/events", "-H", header).status == 204


@pytest.mark.parametrize("value", ["-1", "last"])
def test_a_bad_last_event_id_is_refused(server, ended, value):
    header = f"Last-Event-ID: {value}"
    assert curl(server, f"/api/runs/{ended[0]}/events", "-H", header).status == 400


def test_output_arrives_while_the_command_runs_and_a_cancel_ends_the_stream(server):
    run_id = start_hanging_run(server)
    with follow(server, run_id) as events:
        server.request("POST", f"/api/runs/{run_id}/cancel")
        assert list(events)[-1]["verdict"] == "cancelled"


def test_clients_that_leave_free_the_gateway_and_leave_the_run_going(server):
    run_id = start_hanging_run(server)
    gateway = server.pid_of("gateway")
    before = open_sockets(gateway)
    with contextlib.ExitStack() as streams:
        for _ in range(40):
            streams.enter_context(follow(server, run_id))
        assert open_sockets(gateway) > before + 30
    wait_for(lambda: open_sockets(gateway) <= before, "the streams to end", seconds=10)
    assert curl(server, f"/api/runs/{run_id}").json()["status"] == "running"
    server.request("POST", f"/api/runs/{run_id}/cancel")


def test_a_gateway_that_stops_ends_its_streams_and_leaves_the_run_going(tmp_path):
    with Server(tmp_path) as server:
        run_id = start_hanging_run(server)
        gateway = server.pid_of("gateway")
        with follow(server, run_id):
            os.kill(gateway, signal.SIGTERM)
            wait_for(lambda: not Path(f"/proc/{gateway}").exists(), "it to exit", seconds=20)
        wait_for(lambda: is_ready(server), "a new gateway")
        assert curl(server, f"/api/runs/{run_id}").json()["status"] == "running"
