"""A stand-in sandbox's firewall: an HTTP proxy that keeps to the sandbox's network policy."""

import contextlib
import fnmatch
import select
import socket
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

Policy = dict[str, Any]
# A name for the loopback of the machine that runs the tests.
OUTSIDE = "outside.test"


def allows(policy: Policy | None, host: str) -> bool:
    def lists(name: str) -> bool:
        entries = (policy or {}).get(name, [])
        return any(fnmatch.fnmatch(host, entry.partition(":")[0]) for entry in entries)

    # Without internet access there is no DNS, so not even a listed name is reached.
    if not (policy or {}).get("allow_internet_access", True) or lists("deny_out"):
        return False
    return lists("allow_out") or not (policy or {}).get("allow_out")


def _splice(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(1 << 16)):
                return
            (other if source is one else one).sendall(data)


def _relay(client: socket.socket, policy: Callable[[], Policy | None]) -> None:
    with client, contextlib.suppress(OSError, ValueError):
        head = client.recv(1 << 16)
        method, target, rest = head.split(b" ", 2)
        url = urlsplit(("//" if method == b"CONNECT" else "") + target.decode())
        host = url.hostname or ""
        if not allows(policy(), host):
            client.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            return
        address = ("127.0.0.1" if host == OUTSIDE else host, url.port or 80)
        with socket.create_connection(address) as server:
            if method == b"CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl() or "/"
                server.sendall(b" ".join([method, path.encode(), rest]))
            _splice(client, server)


def serve(listener: socket.socket, policy: Callable[[], Policy | None]) -> None:
    """Until the listener is shut down."""
    with listener, contextlib.suppress(OSError):
        while True:
            client, _ = listener.accept()
            threading.Thread(target=_relay, args=(client, policy), daemon=True).start()
