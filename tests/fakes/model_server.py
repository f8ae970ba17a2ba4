"""A scripted model on loopback, which speaks /v1/messages, /v1/chat/completions and /v1/responses.

    script = [Turn(calls=[Call("bash", {"command": "ls"})]), HttpError(529), "Done."]
    with ModelServer(script) as model:
        cli.fix(project, **model.settings("anthropic"))
        assert "sum.js" in model.requests[1].results[0]

Each request that the real API would take uses up one step. As a program, it prints its URL and
serves until it is ended; SCRIPT is a JSON list of what `step_from_json` reads:

    python3 -m tests.fakes.model_server SCRIPT [--port N] [--key KEY] [--repeat]
"""

import argparse
import contextlib
import itertools
import json
import threading
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

from tests.fakes.anthropic_api import AnthropicApi
from tests.fakes.model_api import Api, Refusal
from tests.fakes.model_script import (
    Answer,
    Call,
    Hang,
    HttpError,
    Json,
    Raw,
    Request,
    Step,
    Thinking,
    Turn,
    Usage,
    step_from_json,
)
from tests.fakes.openai_api import DONE, OpenAiApi, chunk
from tests.fakes.responses_api import ResponsesApi

__all__ = [
    "APIS",
    "DONE",
    "KEY",
    "PROVIDERS",
    "Call",
    "Hang",
    "HttpError",
    "ModelServer",
    "Raw",
    "Request",
    "Thinking",
    "Turn",
    "Usage",
    "chunk",
]

KEY = "sk-scripted-5f1c0a9e7b3d"
PROVIDERS = ["anthropic", "openai"]
APIS = [*PROVIDERS, "responses"]


class ModelServer(ThreadingHTTPServer):
    """A context manager. `key=None` takes any key, and `models=None` any model.

    The script may be endless. Past its end, the answer is 400.
    """

    def __init__(
        self,
        script: Iterable[Step],
        *,
        key: str | None = KEY,
        models: list[str] | None = None,
        port: int = 0,
    ) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.key, self.models = key, models
        self.apis = {
            "/v1/messages": AnthropicApi(),
            "/v1/chat/completions": OpenAiApi(),
            "/v1/responses": ResponsesApi(),
        }
        self.stopping = threading.Event()
        self._script = iter(script)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def settings(self, api: str) -> dict[str, str]:
        """What points fixrunner at one of this server's APIS."""
        return {
            "MODEL_PROVIDER": "openai" if api == "responses" else api,
            **({"MODEL_OPENAI_API": api} if api == "responses" else {}),
            "MODEL_BASE_URL": self.url,
            "MODEL_API_KEY": self.key or "",
            "MODEL": self.models[0] if self.models else "scripted",
        }

    def answer(self, api: Api, request: Request) -> Answer:
        with self._lock:
            refusal = self._refusal(api, request)
            request.refusal = refusal.message if refusal else None
            self.requests.append(request)
            step = refusal or next(self._script, HttpError(400, "the script has no more steps"))
        answer = step(request) if callable(step) else step
        return Turn(answer) if isinstance(answer, str) else answer

    def _refusal(self, api: Api, request: Request) -> HttpError | None:
        try:
            api.check_access(request, self.key, self.models)
            api.check_body(request)
        except Refusal as refusal:
            return refusal.error
        except (AttributeError, KeyError, TypeError, ValueError) as fault:
            return HttpError(400, f"a field is missing or malformed: {fault!r}")
        return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ModelServer
    api: Api

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        api = self.server.apis.get(self.path.partition("?")[0])
        if api is None:
            return self.send_json(404, {"detail": "Not Found"})
        self.api = api
        try:
            body = json.loads(sent.decode())
        except ValueError:
            return self.send_failure(HttpError(400, "the body is not JSON in UTF-8"))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(api.name, self.path, headers, body)
        match self.server.answer(api, request):
            case HttpError() as failure:
                self.send_failure(failure)
            case Hang():
                self.server.stopping.wait()
                self.close_connection = True
            case Raw() as raw:
                self.send_stream(raw.events, raw.content_type)
            case Turn() as turn if body.get("stream") and not turn.plain:
                self.send_stream(self.with_faults(turn, request), "text/event-stream")
            case Turn() as turn:
                self.wait_at_gate(turn)
                self.send_json(200, api.whole(turn, request))

    def send_failure(self, failure: HttpError) -> None:
        body = self.api.error(self.api.error_kind(failure.status), failure.message, failure.code)
        self.send_json(failure.status, body, failure.headers)

    def send_head(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, status: int, body: Json, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        own = {"content-type": "application/json", "content-length": str(len(data))}
        self.send_head(status, own | (headers or {}))
        self.wfile.write(data)

    def send_stream(self, events: Iterable[Json | str], content_type: str) -> None:
        self.send_head(200, {"content-type": content_type, "transfer-encoding": "chunked"})
        for event in events:
            text = event if isinstance(event, str) else self.api.frame(event)
            data = text.encode(errors="surrogateescape")
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def with_faults(self, turn: Turn, request: Request) -> Iterator[Json | str]:
        events = self.api.events(turn, request)
        for event in events:
            yield event
            if isinstance(event, dict) and self.api.has_content(event):
                break
        self.wait_at_gate(turn)
        if turn.cut == "drop":
            raise ConnectionAbortedError
        if turn.error:
            yield self.api.stream_error(turn.error, "scripted failure")
        elif not turn.cut:
            for event in events:
                self.server.stopping.wait(turn.pace)
                yield event

    def wait_at_gate(self, turn: Turn) -> None:
        while turn.gate and not turn.gate.wait(0.05):
            if self.server.stopping.is_set():
                raise ConnectionAbortedError


def main() -> None:
    parser = argparse.ArgumentParser(description="Serves a scripted model on loopback.")
    parser.add_argument("script", type=Path)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--key", help="the only key to take; by default, any")
    parser.add_argument("--repeat", action="store_true", help="start again at the script's end")
    args = parser.parse_args()
    steps = [step_from_json(step) for step in json.loads(args.script.read_bytes())]
    script = itertools.cycle(steps) if args.repeat else steps
    with ModelServer(script, key=args.key, port=args.port) as server:
        print(server.url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.stopping.wait()


if __name__ == "__main__":
    main()
