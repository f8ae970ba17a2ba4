"""A trivial program through REST, against starting its usual interpreter."""

import json
import os
import shutil
import socket
import statistics
import sys
from functools import partial
from pathlib import Path
from subprocess import check_output

from tests.bench.measuring import faster, medians, peak_memory, smaller, timed
from tests.e2e.harness import Server, pids_with

BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
# Not the launcher script that a version manager puts on PATH.
PYTHON = shutil.which("python3", path="/usr/bin") or sys.executable
LANGUAGES = {
    "Python": ([PYTHON, "-I", "-c"], "print(6 * 7)"),
    "JavaScript": (["node", "-e"], "console.log(6 * 7)"),
}
CALLS_IN_A_ROW = 200
STARTS_IN_A_ROW = 8
MAX_WORKER_BYTES = 200e6


def interpret(port, language, code):
    """On a bare socket, since Python's HTTP clients take a good part of the time of a call."""
    body = json.dumps({"language": language.lower(), "code": code})
    head = "POST /api/interpret HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", port))
        connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert b'"stdout":"42\\n"' in b"".join(iter(lambda: connection.recv(4096), b""))


def start(argv):
    """With no variables, as some slow a start: NODE_EXTRA_CA_CERTS is one."""
    assert check_output(argv, env={"PATH": os.environ["PATH"]}) == b"42\n"


def each_of(count, work):
    return statistics.mean(timed(work) for _ in range(count))


def worker_memory(home, language):
    """Of this data folder's worker."""
    ours = set(pids_with(str(home), "mountinfo"))
    [worker] = ours.intersection(pids_with(f"worker.mjs\0{language.lower()}\0"))
    return peak_memory(worker)


def measure_language(server, language, rounds):
    program, code = LANGUAGES[language]
    name = f"`{' '.join([Path(program[0]).name, *program[1:-1]])}`"
    ours = partial(interpret, int(server.url.rpartition(":")[2]), language, code)
    bare = partial(start, [*program, code])
    confined = partial(start, [*BUBBLEWRAP, *program, code])
    steady = medians(
        {
            "ours": partial(each_of, CALLS_IN_A_ROW, ours),
            "theirs": partial(each_of, STARTS_IN_A_ROW, confined),
        },
        rounds,
        pause=0.05,
    )
    one = medians({"ours": partial(timed, ours), "theirs": partial(timed, bare)}, rounds * 10, 0.01)
    peak = worker_memory(server.cli.home, language)
    return [
        faster(f"{language}, one call", one["ours"], name, one["theirs"], 3),
        faster(
            f"{language}, calls in a row",
            steady["ours"],
            f"{name} in bubblewrap",
            steady["theirs"],
            10,
        ),
        smaller(f"{language}, peak memory", peak, MAX_WORKER_BYTES),
    ]


def measure(scratch, rounds):
    with Server(scratch / "home", INTERPRETER_WORKERS="1") as server:
        return [row for name in LANGUAGES for row in measure_language(server, name, rounds)]
