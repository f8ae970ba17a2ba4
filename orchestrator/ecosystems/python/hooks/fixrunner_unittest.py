"""Makes unittest's TextTestRunner report each test to fixrunner, and run only those it wants."""

import sys

from fixrunner_events import Events
from fixrunner_session import Selection, hooks, open_report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from unittest import TestCase

# How the loader stands in for a module that does not import.
_UNLOADED = "unittest.loader._FailedTest."
_NO_TESTS_RAN = 5


def _file_of(test: "TestCase") -> str:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


class _Reporter:
    """Follows one result object, whatever its class, by wrapping its methods."""

    def __init__(self, events: Events, result: "Any") -> None:
        self._events = events
        self._result = result
        self._running: "TestCase | None" = None
        self._passed = False
        self._failures: "list[str]" = []
        self._follow("startTest", self._start)
        self._follow("stopTest", self._stop)
        self._follow("addSuccess", self._succeed)
        self._follow("addError", self._fail)
        self._follow("addFailure", self._fail)
        self._follow("addSubTest", self._end_subtest)
        self._follow("addUnexpectedSuccess", lambda _: self._failures.append("unexpected success"))

    def _follow(self, name: str, listener: "Any") -> None:
        original = getattr(self._result, name)

        def method(*args: "Any", **keywords: "Any") -> None:
            original(*args, **keywords)
            listener(*args, *keywords.values())

        setattr(self._result, name, method)

    def _start(self, test: "TestCase") -> None:
        self._running, self._passed, self._failures = test, False, []

    def _succeed(self, _: "TestCase") -> None:
        self._passed = True

    def _fail(self, test: "TestCase", error: "Any") -> None:
        message = self._result._exc_info_to_string(error, test)
        if self._running is not None:
            self._failures.append(message)
            return
        # A fixture of a class or a module, named as in "setUpClass (module.Class)".
        owner = test.id().partition("(")[2].rstrip(")")
        self._events.group_failed(test.id(), owner + ".", "", message)

    def _end_subtest(self, test: "TestCase", _: object, error: "Any") -> None:
        if error is not None:
            self._fail(test, error)

    def _stop(self, test: "TestCase") -> None:
        name, message = test.id(), "\n".join(self._failures)
        if name.startswith(_UNLOADED):
            self._events.group_failed(name[len(_UNLOADED) :], "", "", message)
        else:
            status = "failed" if self._failures else "passed" if self._passed else "skipped"
            self._events.test(name, status, _file_of(test), message)
        self._running, self._passed, self._failures = None, False, []


def _prune(test: "Any") -> bool:
    """Takes the unwanted tests out of a suite. False if it is not wanted at all."""
    # Django keeps the parts of a parallel run under another name.
    for member in ("subsuites", "_tests"):
        parts = getattr(test, member, None)
        if isinstance(parts, list):
            parts[:] = filter(_prune, parts)
            return bool(parts)
    if not hasattr(test, "id"):
        return True
    name = test.id()
    if not name.startswith(_UNLOADED):
        # A fixture that failed is named as in "setUpClass (module.Class)".
        owners = tuple(one.partition("(")[2].rstrip(")") + "." for one in Selection.ids)
        return Selection.wants(name, _file_of(test)) or name.startswith(owners)
    module = f".{name[len(_UNLOADED) :]}."
    return any(module in f".{one}.".replace("/", ".") for one in (*Selection.files, *Selection.ids))


class _Session:
    """The outermost use of unittest in this process."""

    def __init__(self, unittest: "Any") -> None:
        self._events: "Events | None" = None
        self._run = unittest.TextTestRunner.run
        parse, run_tests = unittest.TestProgram.parseArgs, unittest.TestProgram.runTests

        def open_and_parse(program: "Any", argv: "list[str]") -> None:
            """Parsing is what imports the tests, so a crash in it must find the report begun."""
            if hooks.in_session:
                parse(program, argv)
                return
            self._events = self._events or open_report("unittest")
            hooks.begin()
            try:
                parse(program, argv)
            finally:
                hooks.end()

        def run_selected(program: "Any") -> None:
            """The wanted tests may be those of a script's next command."""
            try:
                run_tests(program)
            except SystemExit as leaving:
                raise SystemExit(0 if leaving.code == _NO_TESTS_RAN else leaving.code) from None

        hooks.patch(unittest.TextTestRunner, "run", lambda runner, test: self.run(runner, test))
        hooks.patch(unittest.TestProgram, "parseArgs", open_and_parse)
        if not Selection.is_all:
            hooks.patch(unittest.TestProgram, "runTests", run_selected)

    def run(self, runner: "Any", suite: "Any") -> "Any":
        if hooks.in_session:
            return self._run(runner, suite)
        events, self._events = self._events or open_report("unittest"), None
        hooks.begin()
        if not Selection.is_all:
            _prune(suite)
        make_result = runner._makeResult

        def make_followed_result() -> "Any":
            result = make_result()
            _Reporter(events, result)
            return result

        runner._makeResult = make_followed_result
        complete = False
        try:
            result = self._run(runner, suite)
            complete = not (result.shouldStop and result.wasSuccessful())
            return result
        finally:
            del runner._makeResult
            events.close(complete=complete)
            hooks.end()


hooks.after_import("unittest", _Session)
