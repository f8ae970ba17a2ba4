"""Process 1 of a stand-in sandbox. It opens files and starts processes in there for the server.

Its standard input is a socket on which each message is a request, with descriptors, that gets one
reply. It ends when that closes, and the kernel then ends all else in the sandbox.
"""

import contextlib
import json
import os
import select
import signal
import socket
from typing import Any

EGRESS_PORT = 3128
# Where to write each process's wait status, by its id.
status_pipes: dict[int, int] = {}


def spawn(request: dict[str, Any], out: int, err: int, status: int) -> int:
    os.chdir(request["cwd"])
    pid = os.posix_spawnp(
        request["argv"][0],
        request["argv"],
        {**os.environ, **request["env"]},
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, out, 1),
            (os.POSIX_SPAWN_DUP2, err, 2),
        ],
        setpgroup=0,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    status_pipes[pid] = os.dup(status)
    return pid


def carry_out(request: dict[str, Any], fds: list[int]) -> tuple[int, list[int]]:
    match request:
        case {"argv": _}:
            return spawn(request, *fds), []
        case {"open": path, "flags": flags}:
            if flags & os.O_CREAT:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            return 0, [os.open(path, flags, 0o644)]
        case {"unlink": path}:
            os.unlink(path)
        case {"signal": number, "pid": pid}:
            os.kill(pid, number)
    return 0, []


def answer(control: socket.socket) -> bool:
    message, fds, _, _ = socket.recv_fds(control, 1 << 20, 3)
    if not message:
        return False
    for fd in fds:
        os.set_inheritable(fd, False)
    opened: list[int] = []
    try:
        value, opened = carry_out(json.loads(message), fds)
    except OSError as error:
        value = -(error.errno or 1)
    socket.send_fds(control, [str(value).encode()], opened)
    for fd in fds + opened:
        os.close(fd)
    return True


def reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if pipe := status_pipes.pop(ended[0], None):
                os.write(pipe, str(os.waitstatus_to_exitcode(ended[1])).encode())
                os.close(pipe)


def main() -> None:
    control = socket.socket(fileno=0)
    # The server accepts on it from outside, and so is the sandbox's only way out.
    with socket.create_server(("127.0.0.1", EGRESS_PORT)) as egress:
        socket.send_fds(control, [b"0"], [egress.fileno()])
    wake, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        ready, _, _ = select.select([0, wake], [], [])
        if wake in ready:
            os.read(wake, 4096)
            reap()
        if 0 in ready and not answer(control):
            os._exit(0)


if __name__ == "__main__":
    main()
