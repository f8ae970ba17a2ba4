"""One gateway and one orchestrator under many streams, a long history and many runs."""

import contextlib
import http.client
import io
import os
import resource
import socket
import sqlite3
import time
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from tests.bench.measuring import Row, as_long, medians, milliseconds, peak_memory, smaller, timed
from tests.e2e.harness import Server, wait_for, write_files

STREAMS = 1000
SETTINGS = {
    "ALLOW_CUSTOM_REPO_PATHS": "true",
    "ALLOWED_COMMANDS": "sleep,test",
    "LOG_LEVEL": "warn",
}
PATCH = "--- /dev/null\n+++ b/fixed\n@@ -0,0 +1 @@\n+yes\n"


def request_of(scratch, *test):
    source = {"type": "localPath", "path": str(write_files(scratch / "project", {"file": ""}))}
    commands = {"install": False, "test": list(test)}
    return {"source": source, "commands": commands, "patch": PATCH, "confirm": 0}


def time_get(server, path):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)

    def get():
        connection.request("GET", path)
        answer = connection.getresponse()
        assert answer.read() and answer.status == 200

    with contextlib.closing(connection):
        return timed(get)


def median_get(server, path):
    return medians({path: lambda: time_get(server, path)}, 200, pause=0.005)[path]


def open_stream(server, run_id):
    address = urlsplit(server.url)
    stream = socket.create_connection((address.hostname, address.port), timeout=60)
    stream.sendall(f"GET /api/runs/{run_id}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    received = b""
    while b"data: " not in received:
        piece = stream.recv(4096)
        assert piece, received
        received += piece
    return stream


def measure_streams(scratch):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    settings = {**SETTINGS, "MAX_PARALLEL_RUNS": "1", "TEST_TIMEOUT_SECONDS": "999"}
    with Server(scratch / "streams", **settings) as server, contextlib.ExitStack() as streams:
        request = request_of(scratch, "sleep", "999")
        runs = [server.start_run(**request) for _ in range(STREAMS)]
        idle = median_get(server, "/api/runs")
        for run_id in runs:
            streams.enter_context(open_stream(server, run_id))
        busy = median_get(server, "/api/runs")
        memory = peak_memory(server.pid_of("gateway"))
    return [
        smaller("The gateway, with 1,000 streams", memory, 100e6),
        as_long("A page of history beside them", busy, "idle", idle, 3),
    ]


def fill_history(scratch, count):
    """One real run, and copies of its rows under new ids."""
    home = scratch / f"history-{count}"
    with Server(home, **SETTINGS) as server:
        first = server.wait_run(server.start_run(**request_of(scratch, "test", "-e", "fixed")))[
            "id"
        ]
    with contextlib.closing(sqlite3.connect(home / "fixrunner.sqlite")) as database, database:
        status, time_ms, run = database.execute(
            "SELECT status, updated_at, run FROM runs"
        ).fetchone()
        ids = [str(uuid.uuid4()) for _ in range(count - 1)]
        copies = ((new, status, time_ms, run.replace(first.encode(), new.encode())) for new in ids)
        database.executemany(
            "INSERT INTO runs (id, status, updated_at, run) VALUES (?, ?, ?, ?)", copies
        )
        for table, columns in [("attempts", "number, attempt"), ("events", "number, event")]:
            select = f"SELECT runs.id, {columns} FROM runs, {table} "
            select += "WHERE run_id = ?1 AND runs.id != ?1 ORDER BY 1, 2"
            database.execute(f"INSERT INTO {table} {select}", [first])
    return home


def measure_history(scratch):
    with (
        Server(fill_history(scratch, 1000), **SETTINGS) as short,
        Server(fill_history(scratch, 100_000), **SETTINGS) as long,
    ):
        rows = []
        for work, path in [
            ("History of 100,000 runs", "/api/runs"),
            ("The same, for a rare status", "/api/runs?status=error"),
        ]:
            contestants = {
                server: lambda server=server, path=path: time_get(server, path)
                for server in (short, long)
            }
            took = medians(contestants, 200, pause=0.002)
            rows.append(as_long(work, took[long], "of 1,000", took[short], 2))
    return rows


def upload_one_file(server):
    """Unlike a folder, an upload is not listed by git for each run."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("file", "")
    part = b'--end\r\nContent-Disposition: form-data; name="file"; filename="a.zip"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=end"}
    answer = server.request(
        "POST", "/api/uploads", part + archive.getvalue() + b"\r\n--end--\r\n", form
    )
    return {"type": "upload", "uploadId": answer.json()["uploadId"]}


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_throughput(scratch, runs=500):
    with Server(scratch / "throughput", **SETTINGS, MAX_PARALLEL_RUNS="8") as server:
        request = request_of(scratch, "test", "-e", "fixed")
        request["source"] = upload_one_file(server)
        server.wait_run(server.start_run(**request))
        orchestrator = server.pid_of("orchestrator")
        start, cpu = time.perf_counter(), cpu_seconds(orchestrator)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda _: server.start_run(**request), range(runs)))
        done = f'fixrunner_runs_ended_total{{verdict="fixed"}} {runs + 1}'.encode()
        wait_for(lambda: done in server.request("GET", "/metrics").body, "the runs", seconds=600)
        rate, cpu = runs / (time.perf_counter() - start), cpu_seconds(orchestrator) - cpu
    return [
        Row("Trivial runs, all services on this machine", f"{rate:.0f} a second"),
        Row("The orchestrator's processor time for one", milliseconds(cpu / runs)),
    ]


def measure(scratch, _rounds):
    return [*measure_streams(scratch), *measure_history(scratch), *measure_throughput(scratch)]
