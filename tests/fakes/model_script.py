"""What a scripted model says, in no provider's terms, and how its server may fail."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Call:
    name: str
    # Text is sent as it is, so it may be broken JSON.
    arguments: Json | str = field(default_factory=dict)
    # None: the server makes one.
    id: str | None = None


@dataclass
class Thinking:
    """A signed block, an encrypted item, or in Chat Completions `reasoning_content`."""

    text: str = ""
    redacted: bool = False


@dataclass
class Usage:
    # Includes the two cache counts.
    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass
class Turn:
    """One reply. In a stream, any fault comes after the first delta of content."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    thinking: str | list[Thinking] = ""
    # None: a token for every four bytes.
    usage: Usage | None = None
    # "stop", "tools" or "length". None: by whether there are calls.
    finish: str | None = None
    # An error event of this type, such as "overloaded_error", ends the stream.
    error: str | None = None
    # "close" ends the body in good order, and "drop" breaks the connection.
    cut: str | None = None
    # The stream waits until this is set.
    gate: threading.Event | None = None
    # Seconds between events.
    pace: float = 0
    # Plain JSON, even if a stream was asked for.
    plain: bool = False


@dataclass
class HttpError:
    status: int
    message: str = "scripted failure"
    headers: dict[str, str] = field(default_factory=dict)
    # OpenAI's `error.code`.
    code: str | None = None


@dataclass
class Raw:
    """A 200 response. An object is sent as an event, and text as it is."""

    events: list[Json | str]
    content_type: str = "text/event-stream"


@dataclass
class Hang:
    """No answer until the server stops."""


@dataclass
class Request:
    # "anthropic", "openai" (Chat Completions) or "responses", by the path.
    provider: str
    path: str
    # Names are in lower case.
    headers: dict[str, str]
    body: Json
    # Why it was refused as the real API would refuse it. It then took no step of the script.
    refusal: str | None = None

    @property
    def bearer(self) -> str:
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def results(self) -> list[str]:
        """The texts of the tool results since the assistant's last message."""
        return [text_of([part]) for part in self._latest() if is_result(part)]

    @property
    def last_text(self) -> str:
        """All that the user and the tools have said since the assistant's last message."""
        return text_of(self._latest())

    @property
    def messages(self) -> list[Json]:
        """Of the Responses API, its items."""
        given = self.body["input" if self.provider == "responses" else "messages"]
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    def _latest(self) -> list[Json]:
        parts: list[Json] = []
        for message in self.messages:
            role = message.get("role", "tool" if is_result(message) else "assistant")
            if role == "assistant":
                parts = []
            elif role == "user" and isinstance(message["content"], list):
                parts += message["content"]
            elif role in ("user", "tool"):
                parts.append(message)
        return parts


Answer = Turn | HttpError | Raw | Hang
# Text stands for a Turn of that text.
Step = Answer | str | Callable[[Request], Answer | str]


def is_result(part: Json) -> bool:
    return part.get("type") == "tool_result" or part.get("role") == "tool" or "output" in part


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        inner = (part.get("text") or part.get("content") or part.get("output") for part in content)
        return "\n".join(map(text_of, inner))
    return content or ""


def step_from_json(step: Json | str) -> Step:
    """Text, or the fields of an HttpError (with `status`), a Raw (with `events`) or a Turn."""
    if isinstance(step, str):
        return step
    if step.get("hang"):
        return Hang()
    if "status" in step:
        return HttpError(**step)
    if "events" in step:
        return Raw(**step)
    turn = Turn(**step)
    turn.calls = [Call(**call) for call in step.get("calls", [])]
    turn.usage = Usage(**step["usage"]) if "usage" in step else None
    if isinstance(turn.thinking, list):
        turn.thinking = [Thinking(**block) for block in step["thinking"]]
    return turn
