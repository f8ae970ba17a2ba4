"""Writes a test framework's results where fixrunner reads them, as one JSON object a line."""

from __future__ import annotations

import os
import time
from json import dumps

_MAX_MESSAGE = 4000
_folder: str | None = None
_busy = False


class Events:
    """The report of one session of a framework."""

    def __init__(self, path: str) -> None:
        self._root = os.environ["FIXRUNNER_REPO"]
        # Tests replace `open` and the functions of `os` freely, so all is looked up now.
        self._file = open(path, "xb", buffering=0)  # noqa: SIM115
        self._getpid = os.getpid
        self._pid = os.getpid()
        self._write(event="start")

    @classmethod
    def begin(cls, framework: str) -> Events | None:
        """None for a framework that another one started: a worker, or the subject of a test."""
        global _folder, _busy
        _folder = os.environ.pop("FIXRUNNER_PYTHON_REPORTS", _folder)
        if _folder is None or _busy:
            return None
        _busy = True
        return cls(f"{_folder}/{framework}-{time.monotonic_ns():020}.jsonl")

    def test(self, name: str, status: str, file: str, message: str = "") -> None:
        self._write(event="test", id=name, status=status, file=self.path(file), message=message)

    def group_failed(self, name: str, prefix: str, file: str, message: str) -> None:
        self._write(
            event="group_failed", id=name, prefix=prefix, file=self.path(file), message=message
        )

    def close(self, *, complete: bool) -> None:
        global _busy
        if complete:
            self._write(event="end")
        self._file.close()
        _busy = False

    def path(self, file: str) -> str:
        """From the repository's root. Empty for a file outside it."""
        return file[len(self._root) + 1 :] if file.startswith(self._root + "/") else ""

    def _write(self, **event: str) -> None:
        if self._getpid() != self._pid:  # A child that a test forked.
            return
        if "message" in event:  # The cause stands at the end of a traceback.
            event["message"] = event["message"][-_MAX_MESSAGE:]
        line = dumps(event, ensure_ascii=False) + "\n"
        self._file.write(line.encode(errors="replace"))
