"""Runs an agent's module with no line wrapping, which would split a key and so unmask it."""

import functools
import importlib
import runpy
import sys

console = importlib.import_module("rich.console").Console
console.__init__ = functools.partialmethod(console.__init__, soft_wrap=True)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
