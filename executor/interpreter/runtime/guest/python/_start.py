"""Runs once, during the build. What it leaves in memory is the image that programs start from."""

import asyncio
import gc
import sys
import time

import _host

# Importing one of these costs a program nothing. Each makes the image, and so every call, dearer.
_COMMON_MODULES = (
    "_strptime base64 bisect collections csv dataclasses datetime decimal fractions functools "
    "hashlib heapq itertools math re statistics string textwrap typing zoneinfo"
)


class _Sleeper:
    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("the program awaits something that nothing will complete")
        _host.sleep(timeout)
        return []


class _TimerLoop(asyncio.BaseEventLoop):
    """An event loop without sockets, which the usual one needs even to start."""

    _selector = _Sleeper()

    def _process_events(self, events: list[object]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def start() -> None:
    for name in _COMMON_MODULES.split():
        __import__(name)
    vars(time)["sleep"] = _host.sleep
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = _TimerLoop
    sys.argv = ["main.py"]
    gc.collect()
    gc.freeze()
