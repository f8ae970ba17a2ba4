"""A stand-in for Tensorlake's sandbox service, on loopback. It runs processes and keeps files.

    with TensorlakeServer(folder) as service:
        service.inject("create", refuse(429), times=2)
        cli.fix(project, "--runner", "tensorlake", **service.settings)
        assert service.billed == []

As a program, it prints its URL and serves until its standard input ends:

    python3 -m tests.fakes.tensorlake.server FOLDER
"""

import contextlib
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from tests.fakes.tensorlake.lifecycle import Lifecycle
from tests.fakes.tensorlake.proxy import Proxy
from tests.fakes.tensorlake.wire import Action, Fault, Refusal, Reply, Request

KEY = "tl_stand_in_4c1d7e0b"
LIFECYCLE_ROUTES = {
    "POST /sandboxes": "create",
    "GET /sandboxes": "list_sandboxes",
    "GET /sandboxes/([^/]+)": "get",
    "PATCH /sandboxes/([^/]+)": "update",
    "DELETE /sandboxes/([^/]+)": "terminate",
    "POST /sandboxes/([^/]+)/snapshot": "snapshot",
    "GET /snapshots": "list_snapshots",
    "GET /snapshots/([^/]+)": "get_snapshot",
    "DELETE /snapshots/([^/]+)": "delete_snapshot",
}
PROXY_ROUTES = {
    "GET /health": "health",
    "POST /processes/run": "run",
    "POST /processes": "start",
    "GET /processes": "list_processes",
    r"GET /processes/(\d+)": "get_process",
    r"DELETE /processes/(\d+)": "kill",
    r"POST /processes/(\d+)/signal": "send_signal",
    r"GET /processes/(\d+)/(output|stdout|stderr)": "output",
    r"GET /processes/(\d+)/(output|stdout|stderr)/follow": "follow",
    "PUT /files": "put_file",
    "GET /files": "get_file",
    "DELETE /files": "delete_file",
    "GET /files/list": "list_files",
}


class TensorlakeServer(ThreadingHTTPServer):
    """A context manager. With `cloud`, it takes only the requests that the hosted service would.

    The vendor's SDK must never be given the URL of a `cloud` one: for a host that it does not know,
    it calls the real service.
    """

    request_queue_size = 128

    def __init__(self, folder: Path, *, cloud: bool = False) -> None:
        host = "127.0.0.2" if cloud else "127.0.0.1"
        super().__init__((host, 0), _Handler)
        folder.mkdir(parents=True, exist_ok=True)
        self.cloud = cloud
        self.url = f"http://{host}:{self.server_port}"
        self.settings = {"TENSORLAKE_API_URL": self.url, "TENSORLAKE_API_KEY": KEY}
        self.lifecycle = Lifecycle(folder, self.url + ("/to-be-dropped" if cloud else ""))
        # Without their bodies, if those are files.
        self.requests: list[Request] = []
        self.faults: list[Fault] = []
        self._lock = threading.Lock()

    def server_bind(self) -> None:
        """HTTPServer's own would look up the host's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        for sandbox in [*self.lifecycle.sandboxes.values()]:
            self.lifecycle.end(sandbox, "Shutdown")

    def service_actions(self) -> None:
        self.lifecycle.end_idlers()

    @property
    def billed(self) -> list[str]:
        """The sandboxes that have not been terminated."""
        return [name for name, one in [*self.lifecycle.sandboxes.items()] if one.billed]

    def inject(self, route: str, action: Action, **options: Any) -> Fault:
        self.faults.append(fault := Fault(route, action, **options))
        return fault

    def bodies(self, route: str) -> list[dict[str, Any]]:
        return [request.json() for request in self.requests if request.route == route]

    def answer(
        self, method: str, target: str, headers: dict[str, str], body: bytes
    ) -> Reply | None:
        url = urlsplit(target)
        planes = {"" if self.cloud else "/v1/namespaces/default": LIFECYCLE_ROUTES}
        for prefix, routes in {**planes, "/api/v1": PROXY_ROUTES}.items():
            for pattern, route in routes.items():
                if found := re.fullmatch(
                    pattern.replace(" ", " " + prefix), f"{method} {url.path}"
                ):
                    query = dict(parse_qsl(url.query))
                    return self._serve_or_fail(Request(route, found.groups(), query, headers, body))
        return Reply(404, "no such route")

    def _serve_or_fail(self, request: Request) -> Reply | None:
        with self._lock:
            self.requests.append(request)
            faults = [fault for fault in self.faults if fault.hits(request)]
        reply = faults[0].action(lambda: self._serve(request)) if faults else self._serve(request)
        if request.route == "put_file":
            request.body = b""
        return reply

    def _serve(self, request: Request) -> Reply:
        try:
            if (given := request.headers.get("authorization")) != f"Bearer {KEY}":
                raise Refusal(401, f"invalid credentials: {given}")
            is_lifecycle = request.route in LIFECYCLE_ROUTES.values()
            plane = self.lifecycle if is_lifecycle else self._proxy_for(request)
            reply: Reply = getattr(plane, request.route)(request)
        except Refusal as refusal:
            return refusal.reply
        except OSError as error:
            return Refusal(500, str(error), "INTERNAL_ERROR").reply
        return reply

    def _proxy_for(self, request: Request) -> Proxy:
        if self.cloud:
            sandbox_id = request.headers.get("x-tensorlake-sandbox-id", "")
        else:
            sandbox_id = request.headers["host"].rpartition(".local")[0]
        if not sandbox_id:
            raise Refusal(400, "no sandbox is named", "MISSING_SANDBOX_ID")
        sandbox = self.lifecycle.sandboxes.get(sandbox_id)
        if sandbox is None or not sandbox.billed:
            raise Refusal(404, "no such sandbox", "SANDBOX_NOT_FOUND")
        if sandbox.info["status"] != "running":
            raise Refusal(503, "the sandbox is not running", "SANDBOX_NOT_RUNNING")
        sandbox.last_traffic = time.monotonic()
        return Proxy(sandbox.machine)


class _Handler(BaseHTTPRequestHandler):
    server: TensorlakeServer
    disable_nagle_algorithm = True

    def _handle(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        with contextlib.suppress(ConnectionError):
            body = self.rfile.read(length)
            if len(body) == length and (
                reply := self.server.answer(self.command, self.path, headers, body)
            ):
                self._send(reply)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = _handle

    def _send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        match reply.body:
            case dict():
                self._send_whole("application/json", json.dumps(reply.body).encode())
            case str():
                self._send_whole("text/plain", reply.body.encode())
            case bytes():
                self._send_whole("application/octet-stream", reply.body)
            case frames:
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for frame in frames:
                    self.wfile.write(frame.encode())

    def _send_whole(self, content_type: str, data: bytes) -> None:
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    with TensorlakeServer(Path(sys.argv[1])) as server:
        print(server.url, KEY, flush=True)
        sys.stdin.read()
