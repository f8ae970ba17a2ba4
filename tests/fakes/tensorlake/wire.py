"""Requests and replies of the stand-in, and the faults that can take the place of a reply."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    route: str
    # The parts of the path that the route captures.
    parts: tuple[str, ...]
    query: dict[str, str]
    # Names are in lower case.
    headers: dict[str, str]
    body: bytes

    def json(self) -> Json:
        parsed: Json = json.loads(self.body or "{}")
        return parsed


@dataclass
class Reply:
    status: int
    # A dictionary goes as JSON, a string as plain text, and an iterable as an event stream.
    body: Json | str | bytes | Iterable[str] = b""


class Refusal(Exception):
    """On the lifecycle plane it is plain text, and on the other it has a code."""

    def __init__(self, status: int, text: str, code: str | None = None) -> None:
        self.reply = Reply(status, text if code is None else {"error": text, "code": code})


# Takes what would serve the request. None closes the connection with no answer.
Action = Callable[[Callable[[], Reply]], Reply | None]


@dataclass
class Fault:
    """Spares the route's first `skip` requests that `when` holds for, and hits the next `times`."""

    route: str
    action: Action
    times: float = 1
    skip: int = 0
    when: Callable[[Request], bool] = lambda _: True
    seen: int = field(default=0, init=False)

    def hits(self, request: Request) -> bool:
        if request.route != self.route or not self.when(request):
            return False
        self.seen += 1
        return self.skip < self.seen <= self.skip + self.times


def refuse(status: int, text: str = "injected") -> Action:
    """The request has no effect."""
    return lambda _: Reply(status, text)


def lose_answer(instead: Reply | None = None) -> Action:
    """The request has its effect."""

    def action(serve: Callable[[], Reply]) -> Reply | None:
        serve()
        return instead

    return action


def amend(http_status: int, **fields: object) -> Action:
    """The request has its effect, and its JSON answer is changed."""

    def action(serve: Callable[[], Reply]) -> Reply:
        body = serve().body
        assert isinstance(body, dict)
        return Reply(http_status, {**body, **fields})

    return action
