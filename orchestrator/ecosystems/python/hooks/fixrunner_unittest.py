"""Makes unittest's TextTestRunner report each test to fixrunner."""

from __future__ import annotations

import sys
import unittest
from typing import Any

from fixrunner_events import Events

# How the loader stands in for a module that does not import.
_UNLOADED = "unittest.loader._FailedTest."


def _file_of(test: unittest.TestCase) -> str:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


class _Reporter:
    """Follows one result object, whatever its class, by wrapping its methods."""

    def __init__(self, events: Events, result: Any) -> None:
        self._events = events
        self._result = result
        self._running: unittest.TestCase | None = None
        self._passed = False
        self._failures: list[str] = []
        self._follow("startTest", self._start)
        self._follow("stopTest", self._stop)
        self._follow("addSuccess", self._succeed)
        self._follow("addError", self._fail)
        self._follow("addFailure", self._fail)
        self._follow("addSubTest", self._end_subtest)
        self._follow("addUnexpectedSuccess", lambda _: self._failures.append("unexpected success"))

    def _follow(self, name: str, listener: Any) -> None:
        original = getattr(self._result, name)

        def method(*args: Any, **keywords: Any) -> None:
            original(*args, **keywords)
            listener(*args, *keywords.values())

        setattr(self._result, name, method)

    def _start(self, test: unittest.TestCase) -> None:
        self._running, self._passed, self._failures = test, False, []

    def _succeed(self, _: unittest.TestCase) -> None:
        self._passed = True

    def _fail(self, test: unittest.TestCase, error: Any) -> None:
        message = self._result._exc_info_to_string(error, test)
        if self._running is not None:
            self._failures.append(message)
            return
        # A fixture of a class or a module, named as in "setUpClass (module.Class)".
        owner = test.id().partition("(")[2].rstrip(")")
        self._events.group_failed(test.id(), owner + ".", "", message)

    def _end_subtest(self, test: unittest.TestCase, _: object, error: Any) -> None:
        if error is not None:
            self._fail(test, error)

    def _stop(self, test: unittest.TestCase) -> None:
        name, message = test.id(), "\n".join(self._failures)
        if name.startswith(_UNLOADED):
            self._events.group_failed(name[len(_UNLOADED) :], "", "", message)
        else:
            status = "failed" if self._failures else "passed" if self._passed else "skipped"
            self._events.test(name, status, _file_of(test), message)
        self._running, self._passed, self._failures = None, False, []


class _Session:
    """The outermost use of unittest in this process."""

    def __init__(self) -> None:
        self.events: Events | None = None
        self.running = False

    def begin(self) -> None:
        self.events = self.events or Events.begin("unittest")

    def run(self, runner: Any, suite: unittest.TestSuite) -> Any:
        self.begin()
        events = self.events
        if events is None or self.running:
            return _run(runner, suite)
        self.running = True
        make_result = runner._makeResult

        def make_followed_result() -> Any:
            result = make_result()
            _Reporter(events, result)
            return result

        runner._makeResult = make_followed_result
        complete = False
        try:
            result = _run(runner, suite)
            complete = not (result.shouldStop and result.wasSuccessful())
            return result
        finally:
            del runner._makeResult
            events.close(complete=complete)
            self.events, self.running = None, False


_run = unittest.TextTestRunner.run
_parse_arguments = unittest.TestProgram.parseArgs
_session = _Session()


def _begin_and_parse(program: unittest.TestProgram, argv: list[str]) -> None:
    """Parsing is what imports the tests, so a crash in it must find the report begun."""
    _session.begin()
    _parse_arguments(program, argv)


def install() -> None:
    runner: Any = unittest.TextTestRunner
    program: Any = unittest.TestProgram
    runner.run = lambda self, test: _session.run(self, test)
    program.parseArgs = _begin_and_parse
