"""Runs one program, as a script or as an HTTP handler.

What only some programs need is imported late, to keep it out of the image.
"""

import _ast
import contextlib
import gc
import io
import json
import linecache
import random
import sys
import traceback
import types
from typing import Any

import _host

_FILE_NAME = "main.py"


def run() -> None:
    job = _host.receive()
    # The generators' states are in the image, so every program would draw the same.
    random.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    source: str = job["code"]
    linecache.cache[_FILE_NAME] = (len(source), None, source.splitlines(True), _FILE_NAME)
    try:
        code = compile(source, _FILE_NAME, "exec", _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError, RecursionError) as error:
        traceback.print_exception(error.with_traceback(None))
        _host.fail(f"compile_error: {type(error).__name__}: {error}")
        return

    module = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        _execute(code, vars(module), job["input"])
    except SystemExit as request:
        if request.code not in (None, 0):
            _host.fail(f"SystemExit: {request.code}")
    except BaseException as error:
        if type(error) is MemoryError and not error.args:
            _host.fail("MemoryError")  # A traceback would need memory.
        else:
            _report(error, "handler_error: " if job["input"] else "")


def flush() -> None:
    """Finishes the files that the program left open, as the end of a process would."""
    try:
        _flush_streams()
        # An archive, for one, writes its end as it is freed.
        vars(sys.modules["__main__"]).clear()
        gc.collect()
        _flush_streams()
    except OSError as error:
        _report(error, "")


def _flush_streams() -> None:
    for stream in gc.get_objects():
        if type(stream) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(ValueError):  # It is closed.
                stream.flush()


def _execute(code: types.CodeType, names: dict[str, Any], request: str) -> None:
    stdout = sys.stdout
    if request:
        sys.stdout = sys.stderr
    _settle(eval(code, names))
    if request:
        _answer(names.get("handle_request"), json.loads(request), stdout)


def _settle(value: Any) -> Any:
    if not isinstance(value, types.CoroutineType):
        return value
    import asyncio

    return asyncio.run(value)


def _answer(handler: Any, given: dict[str, Any], stdout: Any) -> None:
    from spin_sdk.http import Request, Response

    if not callable(handler):
        raise TypeError("with `input`, the code must define handle_request(request)")
    request = Request(given["method"], given["uri"], given["headers"], given["body"].encode())
    match _settle(handler(request)):
        case Response(status=status, body=body) | (status, _, body):
            chunks = [body] if isinstance(body, str | bytes | bytearray) else body or []
        case _:
            raise TypeError("handle_request must return (status, headers, body)")
    if isinstance(chunks, dict):
        raise TypeError("the body must be text, bytes or an iterable of them: use json.dumps")
    stdout.write(f"HTTP {int(status)}\n")
    for chunk in chunks:
        stdout.buffer.write(chunk.encode() if isinstance(chunk, str) else chunk)


def _report(error: BaseException, prefix: str) -> None:
    """Prints the traceback from the program's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != _FILE_NAME:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames, file=sys.__stderr__)
    _host.fail(prefix + f"{type(error).__name__}: {error}".removesuffix(": "))
