"""fixrunner's programs. This folder holds what the archive does."""

import os
import signal
import sys


def main() -> None:
    """The `fixrunner` that pip puts on PATH."""
    program = os.path.join(os.path.dirname(__file__), "bin", "fixrunner")
    # Python ignores these, and the commands that fixrunner starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
