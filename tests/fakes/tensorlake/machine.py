"""What stands in for a microVM: bubblewrap, with this machine's system as the image."""

import json
import os
import re
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tests.fakes.tensorlake import egress, init

Json = dict[str, Any]

HOME = "/home/tl-user"
INIT = Path(init.__file__).read_text()
# Of the tests' own variables, those that say where toolchains, registries and certificates are.
IMAGE_VARIABLES = re.compile(
    r"PATH|RUSTUP_.*|GOPROXY|PIP_INDEX_URL|npm_config_registry|.*(CERT|CA_).*"
)


def now_ms() -> int:
    return int(time.time() * 1000)


def as_owner(*argv: str | Path) -> None:
    """With the right to enter folders of any mode."""
    subprocess.run(["unshare", "--map-root-user", *argv], check=True)


def _image() -> list[str]:
    options = []
    for path in map(
        Path, ["/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib64", str(Path.home())]
    ):
        if path.is_symlink():
            options += ["--symlink", os.readlink(path), str(path)]
        elif path.exists():
            options += ["--ro-bind", str(path), str(path)]
    return options


def _environment() -> dict[str, str]:
    proxy = f"http://127.0.0.1:{init.EGRESS_PORT}"
    return {
        "RUSTUP_HOME": str(Path.home() / ".rustup"),
        **{name: value for name, value in os.environ.items() if IMAGE_VARIABLES.fullmatch(name)},
        **dict.fromkeys(["http_proxy", "https_proxy"], proxy),
        "no_proxy": "localhost,127.0.0.1",
        "HOME": HOME,
    }


class Process:
    """Its output is captured as lossily as the service is known to do it."""

    def __init__(self, pid: int, argv: list[str], out: int, err: int, status: int) -> None:
        self.pid = pid
        self.info: Json = {
            **{"handle": pid, "pid": pid, "status": "running", "started_at": now_ms()},
            **{"command": argv[0], "args": argv[1:], "stdin_writable": False},
        }
        self.lines: list[Json] = []
        self.oom_killed = False
        self._changed = threading.Condition()
        streams = {out: "stdout", err: "stderr"}
        threading.Thread(target=self._capture, args=(streams, status), daemon=True).start()

    @property
    def running(self) -> bool:
        return bool(self.info["status"] == "running")

    def follow(self) -> Iterator[Json]:
        """Its lines, from the first, until it has ended."""
        seen = 0
        while True:
            with self._changed:
                while self.running and seen == len(self.lines):
                    self._changed.wait()
                fresh = self.lines[seen:]
            if not fresh:
                return
            seen += len(fresh)
            yield from fresh

    def _add(self, stream: str, data: bytes) -> bool:
        """A partial line looks like a whole one. False: it is not UTF-8, which ends the capture."""
        for line in data.removesuffix(b"\n").split(b"\n"):
            try:
                text = line.removesuffix(b"\r").decode()
            except UnicodeDecodeError:
                return False
            with self._changed:
                self.lines.append({"line": text, "timestamp": now_ms(), "stream": stream})
                self._changed.notify_all()
        return True

    def _capture(self, streams: dict[int, str], status: int) -> None:
        poll = select.poll()
        for fd in [*streams, status]:
            poll.register(fd, select.POLLIN)
        captured = set(streams)
        # It stops when the process ends, whoever else still writes.
        while (ready := [fd for fd, _ in poll.poll() if fd != status]) != []:
            for fd in ready:
                if not (data := os.read(fd, 1 << 16)):
                    poll.unregister(fd)
                elif fd in captured and not self._add(streams[fd], data):
                    captured.remove(fd)
        code = int(os.read(status, 16) or -9)
        for fd in [*streams, status]:
            os.close(fd)
        ended = {"status": "exited", "exit_code": code}
        if code < 0:
            ended = {"status": "oom_killed" if self.oom_killed else "signaled", "signal": -code}
        with self._changed:
            self.info.update(ended, ended_at=now_ms())
            self._changed.notify_all()


class Machine:
    """Only HOME, which is the folder `disk`, and /tmp can be written. Calls raise OSError."""

    def __init__(self, disk: Path, volatile: Path, policy: Callable[[], Json | None]) -> None:
        self.disk = disk
        self.processes: dict[int, Process] = {}
        self._volatile = volatile
        self._lock = threading.Lock()
        (volatile / "tmp").mkdir(parents=True)
        self.count_oom_kills(0)
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._bwrap = subprocess.Popen(
                [
                    *("bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"),
                    *("--as-pid-1", "--new-session", "--cap-drop", "ALL", *_image()),
                    *("--proc", "/proc", "--ro-bind", str(volatile / "vmstat"), "/proc/vmstat"),
                    *("--dev", "/dev", "--bind", str(volatile / "tmp"), "/tmp"),
                    *("--bind", str(disk), HOME, "--remount-ro", "/", "--chdir", "/"),
                    *(os.path.realpath(sys.executable), "-I", "-S", "-c", INIT),
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=_environment(),
            )
        self._egress = socket.socket(fileno=self._receive()[1][0])
        threading.Thread(target=egress.serve, args=(self._egress, policy), daemon=True).start()

    def stop(self) -> None:
        self._egress.shutdown(socket.SHUT_RDWR)
        with self._lock:
            self._control.close()
        self._bwrap.wait()
        as_owner("rm", "-rf", self.disk, self._volatile)

    def count_oom_kills(self, count: int) -> None:
        (self._volatile / "vmstat").write_text(f"pgfault 1\noom_kill {count}\nswap_ra 0\n")

    def spawn(self, argv: list[str], env: dict[str, str], cwd: str) -> Process:
        reading, writing = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        try:
            pid, _ = self._ask({"argv": argv, "env": env, "cwd": cwd}, *writing)
        except OSError:
            for fd in reading:
                os.close(fd)
            raise
        finally:
            for fd in writing:
                os.close(fd)
        self.processes[pid] = Process(pid, argv, *reading)
        return self.processes[pid]

    def signal(self, process: Process, number: int) -> None:
        """It reaches no descendant."""
        if process.running:
            self._ask({"signal": number, "pid": process.pid})

    def open(self, path: str, flags: int) -> int:
        return self._ask({"open": path, "flags": flags})[1][0]

    def unlink(self, path: str) -> None:
        self._ask({"unlink": path})

    def _ask(self, request: Json, *fds: int) -> tuple[int, list[int]]:
        with self._lock:
            socket.send_fds(self._control, [json.dumps(request).encode()], fds)
            return self._receive()

    def _receive(self) -> tuple[int, list[int]]:
        message, fds, _, _ = socket.recv_fds(self._control, 64, 1)
        if not message:
            raise ConnectionError("the sandbox is gone")
        if (value := int(message)) < 0:
            raise OSError(-value, os.strerror(-value))
        return value, fds
