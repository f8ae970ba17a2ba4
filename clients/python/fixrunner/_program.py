"""Calls the `fixrunner` program, which has the API's rules and knows how to send a folder."""

import contextlib
import errno
import importlib.util
import json
import logging
import os
import shutil
import signal
import socket
import threading
import weakref
from collections.abc import Generator, Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from ._errors import Cancelled, Error, InputError, ServiceError
from ._inputs import StrPath

_log = logging.getLogger("fixrunner")


def find_program() -> str:
    wheel = importlib.util.find_spec("fixrunner_bin")
    if wheel and wheel.origin:
        return str(Path(wheel.origin).with_name("bin") / "fixrunner")
    if found := shutil.which("fixrunner"):
        return found
    raise ServiceError("the fixrunner program is not on PATH: install the fixrunner_bin wheel")


class Program:
    """Holds the services for as long as it is open. Safe to use from any thread.

    `fixrunner hold` does that. It also cancels the work that is owned once its input ends, and so
    even if this process is killed.
    """

    def __init__(self, path: StrPath, server: str | None, settings: Mapping[str, str]) -> None:
        self._argv = [os.path.abspath(shutil.which(path) or path)]
        self._argv += [f"--server={server}"] if server else []
        self._env = {**os.environ, **settings, "GITHUB_ACTIONS": ""}
        self._lock = threading.Lock()
        self._owned: set[str] = set()  # Guarded by _lock, as are writes to _line.
        # Unlike a pipe, a socket can be ended while a forked worker still has a copy of it.
        self._line, theirs = socket.socketpair()
        with theirs:
            holder = self._spawn(["hold"], stdin=theirs, start_new_session=True)
        self.close = weakref.finalize(self, _release, holder, self._line, os.getpid())
        assert holder.stdout
        if not holder.stdout.readline():
            try:
                _check(holder, holder.communicate()[1])
            finally:
                self.close()

    def call(self, *args: str, stdin: bytes = b"") -> bytes:
        """Gives the output of a command."""
        self._require_open()
        return self._call(*args, stdin=stdin)

    def read(self, *args: str) -> Any:
        return json.loads(self.call(args[0], "--json", *args[1:]))

    def lines(self, *args: str) -> Generator[Any, None, None]:
        """Gives each line of JSON as it comes. A terminal's Ctrl-C ends this in every thread."""
        self._require_open()
        with self._spawn(list(args), stdin=DEVNULL) as process:
            assert process.stdout
            try:
                yield from (json.loads(line) for line in process.stdout if line.endswith(b"\n"))
                _check(process, process.communicate()[1])
            finally:
                process.kill()

    def start(self, command: str, *args: str, stdin: bytes = b"") -> str:
        """Starts a run or an evaluation, and gives its id. It is owned from then on."""
        self._require_open()
        id = self._call(command, "--detach", *args, stdin=stdin, starts=True).decode().strip()
        try:
            with self._lock:
                self._owned.add(id)
                self._announce()
        except OSError as error:
            self._call("cancel", id)
            self._require_open()
            raise ServiceError("`fixrunner hold` has ended; make a new client") from error
        return id

    def owns(self, id: str) -> bool:
        return id in self._owned

    def disown(self, id: str) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._owned.discard(id)
            self._announce()

    def _announce(self) -> None:
        self._line.sendall(" ".join(self._owned).encode() + b"\n", socket.MSG_NOSIGNAL)

    def _require_open(self) -> None:
        if not self.close.alive:
            raise Cancelled("the client is closed")

    def _call(self, *args: str, stdin: bytes = b"", starts: bool = False) -> bytes:
        # A command that starts work must get one interrupt only: a second leaves the work behind.
        with self._spawn(list(args), stdin=PIPE, start_new_session=starts) as process:
            try:
                output, errors = process.communicate(stdin)
            except BaseException:
                process.send_signal(signal.SIGINT)
                # This has what was read before, too. A run that the command cancelled itself has a
                # report in place of its id.
                if starts and len(words := process.communicate()[0].split()) == 1:
                    with contextlib.suppress(Error):
                        self._call("cancel", words[0].decode())
                raise
        _check(process, errors)
        if starts and errors:
            _log.warning("%s", errors.decode(errors="replace").strip())
        return output

    def _spawn(self, args: list[str], **how: Any) -> "Popen[bytes]":
        try:
            return Popen([*self._argv, *args], env=self._env, stdout=PIPE, stderr=PIPE, **how)
        except (OSError, ValueError) as error:
            refused = isinstance(error, ValueError) or error.errno == errno.E2BIG
            raise (InputError if refused else ServiceError)(
                f"cannot run {self._argv[0]}: {error}"
            ) from error


def _check(process: "Popen[bytes]", errors: bytes) -> None:
    """Raises what the exit code stands for."""
    code = process.returncode
    if code in (128 + signal.SIGINT, -signal.SIGINT):
        raise Cancelled("interrupted")
    if code != 0:
        message = errors.decode(errors="replace").strip().removeprefix("fixrunner: ")
        kind = InputError if code == 2 else ServiceError
        raise kind(message or f"fixrunner ended with status {code}")


def _release(holder: "Popen[bytes]", line: socket.socket, owner: int) -> None:
    if os.getpid() != owner:
        return
    with line, contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_WR)
    if holder.returncode is None and (errors := holder.communicate()[1]):
        _log.warning("%s", errors.decode(errors="replace").strip())
