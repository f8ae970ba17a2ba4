"""Writes a test framework's results where fixrunner reads them, as one JSON object a line."""

import os
import time

_MAX_MESSAGE = 4000
# The json module is not imported: a project may have its own, or check what is loaded.
_ESCAPES = {code: "\\u%04x" % code for code in (*range(32), ord('"'), ord("\\"))}
_now = time.monotonic


def _json(value: "str | bool | list[str]") -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    if isinstance(value, bool):
        return "true" if value else "false"
    return '"' + value.translate(_ESCAPES) + '"'


class Events:
    """The report of one session of a framework."""

    def __init__(self, framework: str, folder: str, root: str) -> None:
        self._root = root
        # Tests replace `open` and the functions of `os` freely, so all is looked up now.
        path = "%s/%s-%030.9f.jsonl" % (folder, framework, _now())
        self._file = open(path, "xb", buffering=0)  # noqa: SIM115
        self._getpid = os.getpid
        self._pid = os.getpid()
        self._write(event="start")

    def test(
        self, name: str, status: str, file: str, message: str = "", **more: "bool | list[str]"
    ) -> None:
        """See hook_events.h for the members that `more` may have."""
        more = {member: value for member, value in more.items() if value}
        message = message[-_MAX_MESSAGE:]  # The cause stands at the end of a traceback.
        file = self.path(file)
        self._write(event="test", id=name, status=status, file=file, message=message, **more)

    def group_failed(self, name: str, prefix: str, file: str, message: str) -> None:
        message = message[-_MAX_MESSAGE:]
        file = self.path(file)
        self._write(event="group_failed", id=name, prefix=prefix, file=file, message=message)

    def close(self, *, complete: bool) -> None:
        if complete:
            self._write(event="end")
        self._file.close()

    def path(self, file: str) -> str:
        """From the repository's root. Empty for a file outside it."""
        return file[len(self._root) + 1 :] if file.startswith(self._root + "/") else ""

    def _write(self, **event: "str | bool | list[str]") -> None:
        if self._getpid() != self._pid:  # A child that a test forked.
            return
        members = ", ".join(_json(name) + ": " + _json(value) for name, value in event.items())
        self._file.write(("{" + members + "}\n").encode(errors="replace"))
