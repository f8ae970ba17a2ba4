"""pytest plugins that report each test to fixrunner, and run only those that it wants."""

import os
import sys

from fixrunner_events import Events
from fixrunner_session import Selection, hooks, open_report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Generator

_NO_TESTS_COLLECTED = 5


def _root_of(config: "Any") -> str:
    return str(config.rootpath if hasattr(config, "rootpath") else config.rootdir)


def _file_of(root: str, nodeid: str) -> str:
    return os.path.normpath(root + "/" + nodeid.partition("::")[0])


class _Outcome:
    """What the phases and the subtests of one test's latest try have said so far."""

    def __init__(self, retried: bool = False) -> None:
        self.retried = retried
        self.failures = []  # type: list[str]
        self.passed = False
        self.failed_as_marked = False
        # Its body ran, or its fixtures kept it from running.
        self.is_decided = False
        self.subtests = set()  # type: set[str]

    def add(self, report: "Any") -> None:
        is_subtest = hasattr(report, "context")
        self.is_decided |= report.when != "teardown" and (
            report.when == "call" or not report.passed
        )
        # Code under test may call pytest.xfail, but the mark is the test's own.
        is_marked = hasattr(report, "wasxfail") and "xfail" in report.keywords
        self.failed_as_marked |= is_marked and report.skipped
        if report.failed:
            self.failures.append(report.longreprtext)
        elif is_subtest:
            self.subtests.add(report.outcome)
        elif report.when == "call":
            self.passed = report.passed and not hasattr(report, "wasxfail")

    def status(self) -> str:
        if self.failures:
            return "failed"
        return "passed" if self.passed and self.subtests != {"skipped"} else "skipped"


class _Reporter:
    def __init__(self, events: Events) -> None:
        from fnmatch import fnmatch  # Only now, since pytest has imported it.

        self._matches = fnmatch
        self.events = events
        self.complete = False
        self._root = ""
        # Ids start at pytest's root, but are printed from the folder that it was started in.
        self._way_to_root = ""
        self._test_file_globs = []  # type: list[str]
        self._running = {}  # type: dict[str, _Outcome]
        self._finished = 0
        self._failed_groups = set()  # type: set[str]

    def pytest_load_initial_conftests(self) -> "Generator[None, Any, None]":
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure":
            file = str(getattr(error, "path", ""))
            self.events.group_failed(self.events.path(file), "", file, str(error))
            self.complete = True

    def pytest_configure(self, config: "Any") -> None:
        self._root = _root_of(config)
        if self._root.startswith(os.getcwd() + "/"):
            self._way_to_root = os.path.relpath(self._root) + "/"
        self._test_file_globs = config.getini("python_files")
        # One file that does not load would otherwise hide how the tests of all others stand.
        config.option.continue_on_collection_errors = True

    def pytest_cmdline_main(self, config: "Any") -> "Generator[None, Any, None]":
        self.complete = bool(config.option.version or config.option.help)
        yield

    def pytest_collectreport(self, report: "Any") -> None:
        name = report.nodeid or "."
        file = _file_of(self._root, report.nodeid)
        # With --doctest-modules, sources are collected too, and may well hold no tests.
        holds_tests = any(
            self._matches(file.rpartition("/")[2], glob) for glob in self._test_file_globs
        )
        if report.skipped:
            self.events.test(name, "skipped", file if holds_tests else "")
        elif report.failed and name not in self._failed_groups:
            self._failed_groups.add(name)
            prefix, file = (name + "::", file) if holds_tests else ("", "")
            self.events.group_failed(name, prefix, file, report.longreprtext)

    def pytest_runtest_logreport(self, report: "Any") -> None:
        name = report.nodeid
        outcome = self._running.setdefault(name, _Outcome())
        # A plugin that will try again gives the failure another name, or does not report it.
        is_renamed = report.outcome in ("rerun", "retried")
        if not is_renamed:
            outcome.add(report)
        if is_renamed or (report.when == "teardown" and not outcome.is_decided):
            self._running[name] = _Outcome(retried=True)
            if not report.failed:
                return
        # The crash of an xdist worker is reported in no known phase.
        if report.when in ("setup", "call"):
            return
        del self._running[name]
        self._finished += 1
        # A linter's plugin makes a test of a whole source file, and gives it no line.
        line = report.location[1]
        file = "" if line is None or line < 0 else _file_of(self._root, name)
        status = outcome.status()
        self.events.test(
            name,
            status,
            file,
            "\n".join(outcome.failures),
            retried=outcome.retried,
            printed_names=[self._way_to_root + name] if self._way_to_root else [],
            expected_to_fail=status == "skipped" and outcome.failed_as_marked,
        )

    def pytest_sessionfinish(self, session: "Any", exitstatus: int) -> None:
        limit = session.config.option.maxfail
        stopped_as_asked = bool(limit) and session.testsfailed >= limit
        ran_all = self._finished >= session.testscollected or session.config.option.collectonly
        ended_normally = exitstatus not in (2, 3)  # Interrupted, internal error.
        self.complete = stopped_as_asked or (ran_all and ended_normally)


class _Selector:
    def __init__(self) -> None:
        self._root = ""
        # None: an id names no path, so any file may hold it.
        self._paths = None  # type: tuple[str, ...] | None

    def pytest_configure(self, config: "Any") -> None:
        self._root = _root_of(config)
        named = {_file_of(self._root, name) for name in Selection.ids}
        if all(map(os.path.exists, named)):
            # A conftest.py that did not load stands for the tests under it.
            self._paths = tuple(path.rpartition("/conftest.py")[0] or path for path in named)
        if config.getoption("dist", "no") != "no" and not hasattr(config, "workerinput"):
            hooks.reach_children()  # xdist's workers collect, and this process runs no test.

    def ignores(self, path: str) -> "bool | None":
        if self._paths is None or os.path.isdir(path) or path.endswith("/__init__.py"):
            return None
        return None if path in Selection.files or path.startswith(self._paths) else True

    def pytest_collection_modifyitems(self, config: "Any", items: "list[Any]") -> None:
        folders = tuple(path + "/" for path in self._paths or () if os.path.isdir(path))
        wanted = []  # type: list[Any]
        others = []  # type: list[Any]
        for item in items:
            file = _file_of(self._root, item.nodeid)
            is_wanted = Selection.wants(item.nodeid, file) or file.startswith(folders)
            (wanted if is_wanted else others).append(item)
        # Parameters may differ from run to run, and then all of that test's are wanted.
        found = {item.nodeid for item in wanted}
        lost = {name.partition("[")[0] for name in Selection.ids if name not in found}
        unwanted = [item for item in others if item.nodeid.partition("[")[0] not in lost]
        left_out = set(map(id, unwanted))
        items[:] = [item for item in items if id(item) not in left_out]
        config.hook.pytest_deselected(items=unwanted)

    def pytest_sessionfinish(self, session: "Any", exitstatus: int) -> None:
        """The wanted tests may be those of a script's next command."""
        if exitstatus == _NO_TESTS_COLLECTED:
            session.exitstatus = 0


class _PathlibSelector(_Selector):
    def pytest_ignore_collect(self, collection_path: object) -> "bool | None":
        return self.ignores(str(collection_path))


class _SelectorBeforePytest7(_Selector):
    def pytest_ignore_collect(self, path: object) -> "bool | None":
        return self.ignores(str(path))


def _attach(module: "Any") -> None:
    """The plugins join only the outermost session, before any code of the project is imported."""
    parse = module.Config.parse

    def begin_and_parse(config: "Any", *args: object, **keywords: object) -> "Any":
        if not hooks.in_session:
            _begin(config, module.hookimpl(hookwrapper=True))
        return parse(config, *args, **keywords)

    hooks.patch(module.Config, "parse", begin_and_parse)


def _begin(config: "Any", make_wrapper: "Any") -> None:
    hooks.begin()
    config.add_cleanup(hooks.end)
    if not Selection.is_all:
        specified = sys.modules["_pytest.hookspec"].pytest_ignore_collect
        has_pathlib = "collection_path" in specified.__code__.co_varnames
        config.pluginmanager.register(
            _PathlibSelector() if has_pathlib else _SelectorBeforePytest7()
        )
    if "PYTEST_XDIST_WORKER" in os.environ:
        return
    make_wrapper(_Reporter.pytest_load_initial_conftests)
    make_wrapper(_Reporter.pytest_cmdline_main)
    reporter = _Reporter(open_report("pytest"))
    config.add_cleanup(lambda: reporter.events.close(complete=reporter.complete))
    config.pluginmanager.register(reporter)


hooks.after_import("_pytest.config", _attach)
