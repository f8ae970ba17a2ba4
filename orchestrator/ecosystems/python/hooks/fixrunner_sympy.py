"""Makes SymPy's own runner report each test to fixrunner, and run only those that it wants."""

from fixrunner_events import Events
from fixrunner_session import Selection, follow, hooks, open_report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Reporter:
    """Follows one SymPyTests and its console reporter."""

    def __init__(self, events: Events, runner: "Any") -> None:
        from traceback import format_exception  # Only now, since the runner has imported it.

        self._format = format_exception
        self._events = events
        self._file = ""
        # Empty while the file loads.
        self._function = ""
        console = runner._reporter
        follow(runner, "test_file", self._load)
        follow(console, "entering_test", self._start)
        follow(console, "test_pass", lambda *_: self._end("passed"))
        for name in ("test_skip", "test_xfail", "test_xpass"):
            follow(console, name, lambda *_: self._end("skipped"))
        follow(console, "test_fail", self._fail)
        follow(console, "test_exception", self._fail)
        follow(console, "import_error", lambda _, error: self._fail(error))

    def wants_file(self, file: str) -> bool:
        path = self._events.path(file)
        return file in Selection.files or any(one.startswith(path + "::") for one in Selection.ids)

    def wants(self, function: "Any") -> bool:
        return Selection.wants(self._id_of(function.__name__), self._file)

    def _id_of(self, function: str) -> str:
        return self._events.path(self._file) + "::" + function

    def _load(self, file: str, *_: object) -> None:
        self._file, self._function = file, ""

    def _start(self, function: "Any") -> None:
        self._function = function.__name__

    def _fail(self, error: "Any") -> None:
        kind, value, frames = error
        # The first frame is the runner's.
        self._end("failed", "".join(self._format(kind, value, frames.tb_next)))

    def _end(self, status: str, message: str = "") -> None:
        name, path = self._id_of(self._function), self._events.path(self._file)
        if self._function:
            self._events.test(name, status, self._file, message, printed_names=[self._function])
        elif status == "failed":
            self._events.group_failed(path, name, self._file, message)
        else:
            self._events.test(path, status, self._file)


def _attach(module: "Any") -> None:
    """`bin/test` runs the tests in a child process, so that is where the session begins."""
    tests = getattr(module, "SymPyTests", None)
    if tests is None or tests.__module__ != module.__name__:  # The runner's old name, as an alias.
        return
    run = tests.test

    def report_and_run(runner: "Any", *args: object, **keywords: object) -> object:
        if hooks.in_session:
            return run(runner, *args, **keywords)
        events = open_report("sympy")
        hooks.begin()
        reporter = _Reporter(events, runner)
        if not Selection.is_all:
            runner._testfiles[:] = filter(reporter.wants_file, runner._testfiles)
            matches = runner.matches
            runner.matches = lambda function: matches(function) and reporter.wants(function)
        complete = False
        try:
            passed = run(runner, *args, **keywords)
            complete = True
            return passed
        finally:
            events.close(complete=complete)
            hooks.end()

    hooks.patch(tests, "test", report_and_run)


hooks.after_import("sympy.testing.runtests", _attach)
hooks.after_import("sympy.utilities.runtests", _attach)
