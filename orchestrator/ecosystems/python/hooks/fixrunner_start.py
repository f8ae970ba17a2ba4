"""Loads the hooks as Python starts, and leaves nothing in sys.path or sys.modules."""

import os
import sys

_FOLDER = os.path.dirname(__file__)
_FRAMEWORKS = ("fixrunner_pytest", "fixrunner_sympy", "fixrunner_unittest")


def _load(names: "list[str]") -> None:
    for name in names:
        module = sys.modules[name] = type(sys)(name)
        with open(_FOLDER + "/" + name + ".py", "rb") as file:
            # Under such a name, coverage tools take it for no part of the project.
            exec(compile(file.read(), "<" + name + ">", "exec"), vars(module))
    for name in names:
        del sys.modules[name]


sys.path[:] = [folder for folder in sys.path if folder != _FOLDER]
sys.path_importer_cache.pop(_FOLDER, None)
_is_loaded = any(type(finder).__module__ == "fixrunner_session" for finder in sys.meta_path)
if "FIXRUNNER_PYTHON_HOOKS" in os.environ and not _is_loaded:
    _wanted = [name for name in _FRAMEWORKS if os.path.exists(_FOLDER + "/" + name + ".py")]
    _load(["fixrunner_events", "fixrunner_session", *_wanted])
