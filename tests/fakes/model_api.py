"""What the stand-ins for the model APIs share."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator

from tests.fakes.model_script import Call, HttpError, Json, Request, Thinking, Turn, Usage

DELTA_CHARACTERS = 12


class Refusal(Exception):
    """The real API would not take the request."""

    def __init__(self, message: str, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.error = HttpError(status, message, code=code)


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def slices(text: str) -> list[str]:
    return [text[at : at + DELTA_CHARACTERS] for at in range(0, len(text), DELTA_CHARACTERS)]


def arguments_text(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def call_id(call: Call, prefix: str) -> str:
    return prefix + secrets.token_hex(12) if call.id is None else call.id


def thoughts(turn: Turn) -> list[Thinking]:
    if isinstance(turn.thinking, list):
        return turn.thinking
    return [Thinking(turn.thinking)] if turn.thinking else []


def finish_of(turn: Turn) -> str:
    return turn.finish or ("tools" if turn.calls else "stop")


def usage_of(turn: Turn, request: Request) -> Usage:
    written = turn.text + "".join(map(arguments_text, turn.calls))
    return turn.usage or Usage(len(json.dumps(request.body)) // 4, len(written) // 4 + 1)


class Api(ABC):
    """One provider's wire format and rules. It remembers the reasoning that it has given out."""

    name: str

    @abstractmethod
    def check_access(self, request: Request, key: str | None, models: list[str] | None) -> None:
        """Raises Refusal."""

    @abstractmethod
    def check_body(self, request: Request) -> None:
        """Raises Refusal."""

    @abstractmethod
    def whole(self, turn: Turn, request: Request) -> Json: ...

    @abstractmethod
    def events(self, turn: Turn, request: Request) -> Iterator[Json | str]: ...

    @abstractmethod
    def has_content(self, event: Json) -> bool: ...

    @abstractmethod
    def frame(self, event: Json) -> str: ...

    @abstractmethod
    def error(self, kind: str, message: str, code: str | None = None) -> Json: ...

    def stream_error(self, kind: str, message: str) -> Json:
        return self.error(kind, message)

    @abstractmethod
    def error_kind(self, status: int) -> str: ...
