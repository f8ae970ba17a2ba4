"""A pytest plugin that reports each test to fixrunner."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from os.path import normpath
from typing import Any

import pytest
from fixrunner_events import Events


@dataclass
class _Outcome:
    """What the phases and the subtests of one test have said so far."""

    failures: list[str] = field(default_factory=list)
    passed: bool = False
    subtests: set[str] = field(default_factory=set)

    def add(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failures.append(report.longreprtext)
        elif hasattr(report, "context"):
            self.subtests.add(report.outcome)
        elif report.when == "call":
            self.passed = report.passed and not hasattr(report, "wasxfail")

    def status(self) -> str:
        if self.failures:
            return "failed"
        return "passed" if self.passed and self.subtests != {"skipped"} else "skipped"


class _Reporter:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._root = ""
        self._test_file_globs: list[str] = []
        self._running: dict[str, _Outcome] = {}
        self._finished = 0
        self._failed_groups: set[str] = set()
        self._complete = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        early_config.add_cleanup(lambda: self._events.close(complete=self._complete))
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure":
            file = str(getattr(error, "path", ""))
            self._events.group_failed(self._events.path(file), "", file, str(error))
            self._complete = True

    def pytest_configure(self, config: Any) -> None:
        self._root = str(config.rootpath if hasattr(config, "rootpath") else config.rootdir)
        self._test_file_globs = config.getini("python_files")
        # One file that does not load would otherwise hide how the tests of all others stand.
        config.option.continue_on_collection_errors = True

    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        self._complete = bool(config.option.version or config.option.help)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        name = report.nodeid or "."
        file = self._file_of(report)
        # With --doctest-modules, sources are collected too, and may well hold no tests.
        holds_tests = any(fnmatch(file.rpartition("/")[2], glob) for glob in self._test_file_globs)
        if report.skipped:
            self._events.test(name, "skipped", file if holds_tests else "")
        elif report.failed and name not in self._failed_groups:
            self._failed_groups.add(name)
            prefix, file = (name + "::", file) if holds_tests else ("", "")
            self._events.group_failed(name, prefix, file, report.longreprtext)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = self._running.setdefault(report.nodeid, _Outcome())
        if str(report.outcome) == "rerun":
            return
        outcome.add(report)
        # The crash of an xdist worker is reported in no known phase.
        if report.when in ("setup", "call"):
            return
        del self._running[report.nodeid]
        self._finished += 1
        # A linter's plugin makes a test of a whole source file, and gives it no line.
        line = report.location[1]
        file = "" if line is None or line < 0 else self._file_of(report)
        self._events.test(report.nodeid, outcome.status(), file, "\n".join(outcome.failures))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        limit = session.config.option.maxfail
        stopped_as_asked = bool(limit) and session.testsfailed >= limit
        ran_all = self._finished >= session.testscollected or session.config.option.collectonly
        ended_normally = exitstatus not in (2, 3)  # Interrupted, internal error.
        self._complete = stopped_as_asked or (ran_all and ended_normally)

    def _file_of(self, report: pytest.CollectReport | pytest.TestReport) -> str:
        return normpath(f"{self._root}/{report.nodeid.partition('::')[0]}")


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """The first hook to be called, before any code of the project is imported."""
    events = Events.begin("pytest")
    if events is not None:
        pluginmanager.register(_Reporter(events))
