"""The stand-in's plane for one sandbox's processes and files. Each public method is a route."""

import contextlib
import json
import os
import signal
import threading
from collections.abc import Iterator

from tests.fakes.tensorlake.machine import Machine, Process
from tests.fakes.tensorlake.wire import Json, Refusal, Reply, Request

LARGEST_BODY = 2 << 20
NOISE = ': keep-alive\n\ndata: {"type":"heartbeat"}\n\n'


def frame(data: Json, event: str = "") -> str:
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


class Proxy:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def health(self, _: Request) -> Reply:
        return Reply(200, {"healthy": True})

    def run(self, request: Request) -> Reply:
        process = self._spawn(request)
        if timeout := request.json().get("timeout"):
            timer = threading.Timer(timeout, self._machine.signal, (process, signal.SIGKILL))
            timer.daemon = True
            timer.start()

        def frames() -> Iterator[str]:
            yield frame({key: process.info[key] for key in ("handle", "pid", "started_at")}) + NOISE
            yield from map(frame, process.follow())
            yield frame(
                {key: process.info[key] for key in {"exit_code", "signal"} & {*process.info}}
            )

        return Reply(200, frames())

    def start(self, request: Request) -> Reply:
        return Reply(201, self._spawn(request).info)

    def get_process(self, request: Request) -> Reply:
        return Reply(200, self._find(request).info)

    def list_processes(self, _: Request) -> Reply:
        return Reply(200, {"processes": [one.info for one in [*self._machine.processes.values()]]})

    def send_signal(self, request: Request) -> Reply:
        self._signal(request, request.json()["signal"], status_if_ended=400)
        return Reply(200, {"success": True})

    def kill(self, request: Request) -> Reply:
        self._signal(request, signal.SIGKILL, status_if_ended=500)
        return Reply(204)

    def output(self, request: Request) -> Reply:
        process = self._find(request)
        lines = [
            one["line"] for one in process.lines if request.parts[1] in ("output", one["stream"])
        ]
        return Reply(200, {"pid": process.pid, "lines": lines, "line_count": len(lines)})

    def follow(self, request: Request) -> Reply:
        process = self._machine.processes.get(int(request.parts[0]))

        def frames() -> Iterator[str]:
            for line in process.follow() if process else ():
                if request.parts[1] == "output":
                    yield frame(line, "output")
                elif request.parts[1] == line["stream"]:
                    yield frame({"line": line["line"], "timestamp": line["timestamp"]}, "output")
            yield frame({}, "eof")

        return Reply(200, frames())

    def put_file(self, request: Request) -> Reply:
        if len(request.body) > LARGEST_BODY:
            raise Refusal(413, "length limit exceeded")
        with self._path(request) as path:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            with open(self._machine.open(path, flags), "wb") as file:
                file.write(request.body)
        return Reply(204)

    def get_file(self, request: Request) -> Reply:
        with self._path(request) as path, open(self._machine.open(path, os.O_RDONLY), "rb") as file:
            return Reply(200, file.read())

    def delete_file(self, request: Request) -> Reply:
        with self._path(request) as path:
            self._machine.unlink(path)
        return Reply(204)

    def list_files(self, request: Request) -> Reply:
        with self._path(request) as path:
            folder = self._machine.open(path, os.O_DIRECTORY)
        entries = [
            {"name": entry.name, "is_dir": entry.is_dir(), "size": entry.stat().st_size}
            for entry in os.scandir(folder)
        ]
        os.close(folder)
        return Reply(200, {"path": path, "entries": entries})

    @contextlib.contextmanager
    def _path(self, request: Request) -> Iterator[str]:
        if ".." in request.query["path"].split("/"):
            raise Refusal(403, "path traversal", "PATH_TRAVERSAL")
        try:
            yield request.query["path"]
        except FileNotFoundError as error:
            raise Refusal(404, str(error), "NOT_FOUND") from error
        except IsADirectoryError as error:
            raise Refusal(400, str(error), "IS_DIRECTORY") from error

    def _spawn(self, request: Request) -> Process:
        order = request.json()
        argv = [order["command"], *order.get("args", [])]
        return self._machine.spawn(argv, order.get("env", {}), order.get("working_dir", "/"))

    def _find(self, request: Request) -> Process:
        if process := self._machine.processes.get(int(request.parts[0])):
            return process
        raise Refusal(404, "no such process", "NOT_FOUND")

    def _signal(self, request: Request, number: int, status_if_ended: int) -> None:
        process = self._find(request)
        if not process.running:
            raise Refusal(status_if_ended, "the process is not running", "NOT_RUNNING")
        self._machine.signal(process, number)
