"""Gives asyncio a loop that works here. The build has asyncio import this last."""

import asyncio

import _host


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


for _module in (asyncio, asyncio.events):
    vars(_module)["new_event_loop"] = _TimerLoop
