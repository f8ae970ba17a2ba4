"""The worker's services, each of which is a descriptor."""

import json
import os
from typing import Any

_QUESTION, _SLEEP, _FAILURE = 3, 4, 5


def receive() -> Any:
    """The job at first, and then the answer to the last question."""
    parts = []
    while part := os.read(_QUESTION, 1 << 14):
        parts.append(part)
    return json.loads(b"".join(parts))


def ask(**question: object) -> Any:
    """Asks the executor. executor/interpreter/requests.h lists the questions."""
    os.write(_QUESTION, json.dumps(question).encode())
    answer = receive()
    if "error" in answer:
        raise OSError(answer["error"])
    return answer


def sleep(seconds: float) -> None:
    """Takes the place of time.sleep, which would spin."""
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    os.write(_SLEEP, str(seconds * 1000.0).encode())


def fail(error: str) -> None:
    os.write(_FAILURE, error.encode(errors="replace"))
