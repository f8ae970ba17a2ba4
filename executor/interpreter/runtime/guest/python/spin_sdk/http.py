"""HTTP requests, which the executor makes if its operator allows the host."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import _host


class _HasBody:
    body: bytes | None

    def text(self) -> str:
        return (self.body or b"").decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.text())


@dataclass
class Request(_HasBody):
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None

    @property
    def uri(self) -> str:
        return self.url

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))


@dataclass
class Response(_HasBody):
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None


def send(request: Request) -> Response:
    """Any status is a result. Raises OSError if the request is denied or fails."""
    body: str | bytes = request.body or b""
    answer = _host.ask(
        op="http",
        method=request.method.upper(),
        url=request.url,
        headers=dict(request.headers or {}),
        body=b64encode(body.encode() if isinstance(body, str) else body).decode(),
    )
    return Response(answer["status"], answer["headers"], b64decode(answer["body"]))
