"""Makes unittest's TextTestRunner report each test to fixrunner, and run only those it wants."""

import sys

from fixrunner_events import Events
from fixrunner_session import Selection, follow, hooks, open_report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from unittest import TestCase

# How the loader stands in for a module that does not import.
_UNLOADED = "unittest.loader._FailedTest."
_NO_TESTS_RAN = 5


def _file_of(test: "TestCase") -> str:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


def _id_of(test: "Any") -> str:
    """A test may keep data of its own under the name `id`."""
    return str(test.id() if callable(test.id) else sys.modules["unittest"].TestCase.id(test))


def _printed_names(test: "TestCase") -> "list[str]":
    """A verbose run prints the first line of a docstring too, and the result beside that."""
    docstring = getattr(test, "_testMethodDoc", None) or ""
    try:
        summary = test.shortDescription() or docstring.strip().partition("\n")[0]
        return [str(test), str(summary)] if summary else [str(test)]
    except Exception:  # A project's own descriptions may need what setUp makes.
        return []


class _Outcome:
    def __init__(self, test: "TestCase") -> None:
        self.test = test
        self.name = _id_of(test)
        self.printed_names = _printed_names(test)
        self.passed = False
        self.failures = []  # type: list[str]


class _Reporter:
    """Follows a result object, whatever its class. Django tells it of errors before a test's start
    and after its stop, so a test is reported only once the next thing happens."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._latest = None  # type: _Outcome | None
        self._is_running = False

    def attach(self, result: "Any") -> "Any":
        self._describe = result._exc_info_to_string
        follow(result, "startTest", self._start)
        follow(result, "stopTest", self._stop)
        follow(result, "addSuccess", self._succeed)
        follow(result, "addError", self._fail)
        follow(result, "addFailure", self._fail)
        follow(result, "addSubTest", self._end_subtest)
        follow(result, "addUnexpectedSuccess", self._succeed_unexpectedly)
        return result

    def flush(self) -> None:
        outcome, self._latest = self._latest, None
        if outcome is None or self._is_running:
            return
        name, message = outcome.name, "\n".join(outcome.failures)
        if name.startswith(_UNLOADED):
            self._events.group_failed(name[len(_UNLOADED) :], "", "", message)
            return
        status = "failed" if outcome.failures else "passed" if outcome.passed else "skipped"
        file = _file_of(outcome.test)
        self._events.test(name, status, file, message, printed_names=outcome.printed_names)

    def _outcome_of(self, test: "TestCase") -> _Outcome:
        if self._latest is None or not (self._is_running or self._latest.test is test):
            self.flush()
            self._latest = _Outcome(test)
        return self._latest

    def _start(self, test: "TestCase") -> None:
        self.flush()
        self._latest, self._is_running = _Outcome(test), True

    def _stop(self, test: "TestCase") -> None:
        self._outcome_of(test)  # Python 3.12.1 does not start a test that it skips.
        self._is_running = False

    def _succeed(self, test: "TestCase") -> None:
        self._outcome_of(test).passed = True

    def _succeed_unexpectedly(self, test: "TestCase") -> None:
        self._outcome_of(test).failures.append("unexpected success")

    def _fail(self, test: "TestCase", error: "Any", heading: str = "") -> None:
        message = heading + self._describe(error, test)
        if self._is_running or hasattr(test, "_testMethodName"):
            self._outcome_of(test).failures.append(message)
            return
        self.flush()
        # A fixture of a class or a module, named as in "setUpClass (module.Class)".
        owner = test.id().partition("(")[2].rstrip(")")
        self._events.group_failed(test.id(), owner + ".", "", message)

    def _end_subtest(self, test: "TestCase", subtest: "TestCase", error: "Any") -> None:
        if error is not None:
            self._fail(test, error, str(subtest) + "\n")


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
    name = _id_of(test)
    if not name.startswith(_UNLOADED):
        # A fixture that failed is named as in "setUpClass (module.Class)".
        owners = tuple(one.partition("(")[2].rstrip(")") + "." for one in Selection.ids)
        return Selection.wants(name, _file_of(test)) or name.startswith(owners)
    module = "." + name[len(_UNLOADED) :] + "."
    wanted = (*Selection.files, *Selection.ids)
    return any(module in "." + one.replace("/", ".") + "." for one in wanted)


class _Session:
    """The outermost use of unittest in this process."""

    def __init__(self, unittest: "Any") -> None:
        self._events = None  # type: Events | None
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
        reporter, make_result = _Reporter(events), runner._makeResult
        runner._makeResult = lambda: reporter.attach(make_result())
        complete = False
        try:
            result = self._run(runner, suite)
            complete = not (result.shouldStop and result.wasSuccessful())
            return result
        finally:
            del runner._makeResult
            reporter.flush()
            events.close(complete=complete)
            hooks.end()


hooks.after_import("unittest", _Session)
