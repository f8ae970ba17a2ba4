"""Python imports this as it starts. It hooks unittest, then gives way to any file that it hides."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

if "FIXRUNNER_PYTHON_REPORTS" in os.environ:
    import fixrunner_unittest

    fixrunner_unittest.install()

_others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_hidden = PathFinder.find_spec("sitecustomize", _others)
if _hidden is not None and _hidden.loader is not None:
    _hidden.loader.exec_module(module_from_spec(_hidden))
