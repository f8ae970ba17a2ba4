"""Runs once, during the build. What it leaves in memory is the image that programs start from."""

import gc
import sys
import time

import _host

# Importing one of these costs a program nothing. Each makes the image, and so every call, dearer.
_COMMON_MODULES = (
    "bisect collections datetime decimal fractions functools heapq itertools math re statistics "
    "string textwrap typing"
)


def start() -> None:
    for name in _COMMON_MODULES.split():
        __import__(name)
    vars(time)["sleep"] = _host.sleep
    sys.argv = ["main.py"]
    sys.path += ["/lib/site-packages", "/work"]
    sys.dont_write_bytecode = True
    settle()


def settle() -> None:
    """Leaves the collector nothing of the image to look at."""
    gc.collect()
    gc.freeze()
