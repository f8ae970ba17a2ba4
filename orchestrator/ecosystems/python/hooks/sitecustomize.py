"""Starts the hooks in a Python that has no fixrunner.pth, and gives way to the file that it hides.
Python 2 reads this too."""

import os
import sys

if sys.version_info >= (3, 5):
    __import__("fixrunner_start")
    del sys.modules["fixrunner_start"]
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
# Python expects the ImportError that it gets if there is no other.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
