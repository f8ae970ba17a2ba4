"""Waits for a test framework to start. While one runs, the hooks are out of sight, so that tests,
their child processes and the frameworks that they start meet what they would in a terminal."""

import os
import sys

from fixrunner_events import Events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_VARIABLE = "FIXRUNNER_PYTHON_HOOKS"
_FOLDER = os.environ[_VARIABLE]


def _read_settings() -> "dict[str, list[str]]":
    """The file is a run of `name=value`, each ended by a NUL."""
    settings = {"file": [], "id": [], "control": []}  # type: dict[str, list[str]]
    with open(_FOLDER + "/python-settings", encoding="utf-8", errors="surrogateescape") as file:
        for entry in file.read().split("\0"):
            name, _, value = entry.partition("=")
            settings.setdefault(name, []).append(value)
    return settings


_settings = _read_settings()
_ROOT = _settings["repo"][0]


class Selection:
    """See TestSelection in framework.h."""

    files = frozenset(_ROOT + "/" + path for path in _settings["file"])
    ids = tuple(_settings["id"])
    is_all = not files and not ids

    @classmethod
    def wants(cls, name: str, file: str) -> bool:
        if file in cls.files or any(control in name for control in _settings["control"]):
            return True
        ends = (name[len(start) :][:1] for start in cls.ids if name.startswith(start))
        return any(not end.isalnum() and end != "_" for end in ends)


class _Hooks:
    """An import finder that finds nothing of its own, but patches some modules once they load."""

    def __init__(self) -> None:
        self._waiting = {}  # type: dict[str, Callable[[Any], object]]
        self._patches = []  # type: list[tuple[type, str, Any, Any]]
        self.in_session = False
        sys.meta_path.insert(0, self)

    def after_import(self, name: str, listener: "Callable[[Any], object]") -> None:
        if name in sys.modules:
            listener(sys.modules[name])
        else:
            self._waiting[name] = listener

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self._waiting:
            return None
        others = [one for one in sys.meta_path if one is not self and hasattr(one, "find_spec")]
        found = (one.find_spec(name, path, target) for one in others)
        spec = next(filter(None, found), None)  # type: Any
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        loader = spec.loader

        def exec_module(module: "Any") -> None:
            del loader.exec_module
            loader.exec_module(module)
            self._waiting[name](module)

        loader.exec_module = exec_module
        return spec

    def patch(self, owner: type, name: str, method: "Any") -> None:
        """Between sessions, `method` stands in for the class's own."""
        self._patches.append((owner, name, getattr(owner, name), method))
        setattr(owner, name, method)

    def begin(self) -> None:
        self.in_session = True
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        for owner, name, original, method in self._patches:
            if getattr(owner, name) is method:
                setattr(owner, name, original)
        os.environ.pop(_VARIABLE, None)
        folders = os.environ.get("PYTHONPATH", "").split(":")
        if folders == [_FOLDER]:
            del os.environ["PYTHONPATH"]
        elif _FOLDER in folders:
            os.environ["PYTHONPATH"] = ":".join(one for one in folders if one != _FOLDER)

    def reach_children(self) -> None:
        folders = os.environ.get("PYTHONPATH", "").split(":")
        others = [one for one in folders if one not in ("", _FOLDER)]
        os.environ["PYTHONPATH"] = ":".join([_FOLDER, *others])
        os.environ[_VARIABLE] = _FOLDER

    def end(self) -> None:
        """The same script may go on to run more tests."""
        self.in_session = False
        sys.meta_path.insert(0, self)
        for owner, name, original, method in self._patches:
            if getattr(owner, name) is original:
                setattr(owner, name, method)
        self.reach_children()


hooks = _Hooks()


def follow(owner: object, name: str, listener: "Callable[..., object]") -> None:
    """Tells the listener of each call of one object's method, before the method runs."""
    original = getattr(owner, name)

    def method(*args: object, **keywords: object) -> object:
        listener(*args, *keywords.values())
        return original(*args, **keywords)

    setattr(owner, name, method)


def open_report(framework: str) -> Events:
    return Events(framework, _settings["reports"][0], _ROOT)
