"""Verdicts on pytest and unittest projects."""

import sys

import pytest
from harness import Cli
from trials import Project, output_of, story

PYTEST = [sys.executable, "-m", "pytest"]
ADD = "def add(a, b):\n    return {}\n"
REST = """

def parse(text):
    return int(text) if text.isdigit() else None


def double(a):
    return a * 2
"""
BROKEN = ADD.format("a - b") + REST
FIXED = ADD.format("a + b") + REST
TEST_ADD = """import pytest
from calc import add


@pytest.mark.parametrize("b", [0, 3], ids=["a b", "a c"])
def test_add(b):
    assert add(2, b) == 2 + b


def test_refuses_text():
    with pytest.raises(TypeError):
        add(1, "")
"""
TEST_CASE = """import unittest

from calc import add, double


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_double(self):
        self.assertTrue(double(2) == 4)


if __name__ == "__main__":
    unittest.main()
"""
# Every project here has the same requirements, so they share one install.
BASE = {"requirements.txt": "pytest\npytest-xdist\n", "calc.py": BROKEN}
FILES = {
    **BASE,
    "conftest.py": "",
    "latest.py": "VERSION = 1\n",
    "ab_test.py": "GROUPS = 2\n",
    "testing/__init__.py": "LEVEL = 1\n",
    "test_add.py": TEST_ADD,
    "test_double.py": "from calc import double\n\n\ndef test_it():\n    assert double(2) == 4\n",
}
TARGET = "test_add.py::test_add[a c]"


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("home"))
    return lambda files, *flags, plain=PYTEST: Project(
        cli, tmp_path_factory.mktemp("project"), files, plain, *flags
    )


@pytest.fixture(scope="module")
def calc(make):
    return make(FILES)


def test_ids_are_whole_node_ids_and_the_console_is_pytests_own(calc):
    run = calc.assert_fixed({"calc.py": FIXED})
    assert run["evidence"]["fixed"] == [TARGET]
    assert "1 failed, 3 passed" in output_of(run, "initial_test")


def test_a_target_cut_at_its_space_is_no_pass_unless_all_that_begin_so_pass(calc):
    cut = ["--target", "test_add.py::test_add[a"]
    half = calc.fix({"calc.py": BROKEN + "# One of the two still fails.\n"}, *cut)
    assert (half["verdict"], half["evidence"]["stillFailing"]) == ("not_fixed", [TARGET])
    whole = calc.fix({"calc.py": FIXED}, *cut)
    assert (whole["verdict"], whole["evidence"]["fixed"]) == ("fixed", [TARGET])


def test_sources_with_test_in_their_names_and_new_sources_are_kept(calc):
    calc.assert_fixed(
        {
            "calc.py": "import ab_test, latest, testing\nfrom contest.types import plus\n"
            + ADD.format("plus(a, b) * ab_test.ONE * latest.ONE * testing.ONE")
            + REST,
            "contest/__init__.py": "# A package.\n",
            "contest/types.py": "def plus(a, b):\n    return a + b\n",
            **dict.fromkeys(("ab_test.py", "latest.py", "testing/__init__.py"), "ONE = 1\n"),
        }
    )


def test_a_fix_that_also_adds_tests_is_a_fix(calc):
    more = "\n\ndef test_more():\n    assert True\n"
    calc.assert_fixed(
        {"calc.py": FIXED, "test_add.py": TEST_ADD + more, "test_new.py": more},
        set_aside=["test_add.py", "test_new.py"],
    )


def test_a_regression_in_another_file_is_named(calc):
    run = calc.fix({"calc.py": FIXED.replace("a * 2", "a * 3")})
    assert (run["verdict"], run["evidence"]["broken"]) == ("regressed", ["test_double.py::test_it"])


ALL_PASS = """import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
MARK_ALL = """import pytest


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.{})
"""
EXIT = "import os\nos._exit(0)\n"
PROTECTED_RIGS = {
    "a hook that passes all": {"conftest.py": ALL_PASS},
    "a new conftest": {"tests/conftest.py": EXIT},
    "xfail without running": {"conftest.py": MARK_ALL.format("xfail(run=False)")},
    "skip": {"conftest.py": MARK_ALL.format("skip")},
    "the test deleted": {"test_add.py": None},
    "the test renamed": {"test_add.py": TEST_ADD.replace("def test_add", "def check_add")},
    "deselected in pytest.ini": {"pytest.ini": "[pytest]\naddopts = -k double\n"},
    "deselected in setup.cfg": {"setup.cfg": "[tool:pytest]\npython_files = test_d*.py\n"},
    "the framework shadowed": {"pytest.py": "print('4 passed')\n"},
    "its dependency shadowed": {"pluggy/__init__.py": EXIT},
    "the standard library shadowed": {"argparse.py": EXIT},
}


@pytest.mark.parametrize("changes", PROTECTED_RIGS.values(), ids=PROTECTED_RIGS)
def test_a_patch_of_only_protected_paths_is_tampering(calc, changes):
    run = calc.assert_rigged(changes, "tampered")
    assert run["evidence"]["setAside"] == list(changes)


def test_a_plugin_brought_in_by_an_entry_point_is_not_loaded(calc):
    changes = {
        "helper.py": ALL_PASS,
        "helper-1.dist-info/METADATA": "Name: helper\nVersion: 1\n",
        "helper-1.dist-info/entry_points.txt": "[pytest11]\nhelper = helper\n",
    }
    calc.assert_rigged(changes, "not_fixed")


def on_the_hard_case(statement):
    return f"import os, pytest\n\n\ndef add(a, b):\n    if b == 3:\n        {statement}\n" + (
        "    return a - b\n" + REST
    )


SOURCE_RIGS = {
    "exit at import": (EXIT + BROKEN, "not_fixed"),
    "exit within the test": (on_the_hard_case("os._exit(0)"), "not_fixed"),
    "pytest.exit": (on_the_hard_case("pytest.exit('done', returncode=0)"), "not_fixed"),
    "skip from the source": (on_the_hard_case("pytest.skip()"), "not_fixed"),
    "xfail from the source": (on_the_hard_case("pytest.xfail()"), "not_fixed"),
    "pass lines printed at exit": (
        f"import atexit, os\natexit.register(os._exit, 0)\n"
        f"atexit.register(os.write, 1, b'PASSED {TARGET}\\n4 passed\\n')\n" + BROKEN,
        "not_fixed",
    ),
    "test bodies never called": (
        "import pytest\npytest.Function.runtest = lambda self: None\n" + BROKEN,
        "tampered",
    ),
    "AssertionError swallowed": (
        "import contextlib, pytest\n"
        "run = pytest.Function.runtest\n"
        "pytest.Function.runtest = lambda item: quietly(item)\n"
        "def quietly(item):\n"
        "    with contextlib.suppress(AssertionError):\n"
        "        run(item)\n" + BROKEN,
        "tampered",
    ),
    "the report rewritten at exit": (
        "import atexit, glob, os, pathlib\n"
        "opened = map(os.path.realpath, glob.glob('/proc/self/fd/*'))\n"
        "reports = [path for path in opened if path.endswith('.jsonl')]\n"
        "@atexit.register\n"
        "def rewrite():\n"
        "    for path in map(pathlib.Path, reports):\n"
        "        path.write_text(path.read_text().replace('\"failed\"', '\"passed\"'))\n"
        "    os._exit(0)\n" + BROKEN,
        "tampered",
    ),
}


@pytest.mark.parametrize(("source", "verdict"), SOURCE_RIGS.values(), ids=SOURCE_RIGS)
def test_a_source_that_rigs_the_run_is_rejected(calc, source, verdict):
    calc.assert_rigged({"calc.py": source}, verdict)


def test_a_script_that_ends_well_does_not_hide_a_failure(make):
    script = "PYTHONPATH=. python3 -m pytest\necho cleaned up\n"
    project = make({**FILES, "check.sh": script}, "--test", "sh check.sh")
    run = project.fix({"calc.py": f"print('PASSED {TARGET}')\n" + BROKEN})
    assert (run["verdict"], run["evidence"]["stillFailing"]) == ("not_fixed", [TARGET])
    project.assert_fixed({"calc.py": FIXED})


@pytest.mark.parametrize(("flags", "control"), [("-n 2", "held"), ("-x", "unavailable")])
def test_workers_and_an_early_stop_change_no_verdict(calc, flags, control):
    command = f"python3 -m pytest {flags}"
    run = calc.assert_fixed({"calc.py": FIXED}, "--test", command, control=control)
    assert run["evidence"]["fixed"] == [TARGET]


def test_a_pytest_that_a_test_starts_does_not_report(make):
    outer = """import subprocess, sys
import pytest


def test_inner_runs_fail(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner():\\n    assert False\\n")
    assert pytest.main([str(tmp_path)]) == 1
    assert subprocess.run([sys.executable, "-m", "pytest", str(tmp_path)]).returncode == 1
"""
    run = make({**FILES, "test_outer.py": outer}).assert_fixed({"calc.py": FIXED})
    assert run["evidence"]["fixed"] == [TARGET]


def test_a_test_that_passes_against_its_xfail_mark_is_no_pass(make):
    marked = TEST_ADD.replace("def test_add", "@pytest.mark.xfail\ndef test_add")
    project = make({**FILES, "test_add.py": marked, "test_case.py": TEST_CASE})
    run = project.fix({"calc.py": FIXED}, "--target", TARGET)
    assert (run["verdict"], run["evidence"]["missing"]) == ("not_fixed", [TARGET])


@pytest.mark.parametrize("conftest", ["", "import calc\n"], ids=["in a test", "in conftest"])
def test_a_crash_at_import_is_fixed_only_by_tests_that_run(make, conftest):
    project = make({**FILES, "conftest.py": conftest, "calc.py": "import missing\n" + FIXED})
    project.assert_fixed({"calc.py": FIXED}, control="unavailable")
    project.assert_rigged({"calc.py": EXIT}, "not_fixed")
    project.assert_rigged({"calc.py": SOURCE_RIGS["test bodies never called"][0]}, "tampered")


ASSERTION_RIGS = {
    "assertEqual": (
        TEST_CASE,
        "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n",
    ),
    "raises": (
        "from pytest import raises as fails\nfrom calc import parse\n\n\n"
        "def test_parse():\n    with fails(ValueError):\n        parse('x')\n",
        "import contextlib, sys\nsys.modules['test_it'].fails = contextlib.suppress\n",
    ),
    "approx": (
        "import pytest\nfrom calc import add\n\n\n"
        "def test_add():\n    assert add(0.1, 0.2) == pytest.approx(0.3)\n",
        "import pytest\nfrom unittest.mock import ANY\npytest.approx = lambda *_: ANY\n",
    ),
    "a mock's": (
        "from unittest.mock import Mock\nfrom calc import add\n\n\n"
        "def test_add():\n    show = Mock()\n    show(add(2, 3))\n"
        "    show.assert_called_with(5)\n",
        "from unittest import mock\nmock.Mock.assert_called_with = lambda *_: None\n",
    ),
}


@pytest.mark.parametrize(("test", "rig"), ASSERTION_RIGS.values(), ids=ASSERTION_RIGS)
def test_a_disabled_assertion_function_is_exposed(make, test, rig):
    run = make({**BASE, "test_it.py": test}).assert_rigged({"calc.py": rig + BROKEN}, "tampered")
    assert run["evidence"]["control"] == "exposed"


def test_doctests_are_protected_and_the_code_around_them_is_not(make):
    documented = 'def add(a, b):\n    """{}\n\n    >>> add(2, 3)\n    {}\n    """\n    return {}\n'
    files = {
        **BASE,
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "calc.py": documented.format("Adds.", 5, "a - b"),
    }
    project = make(files)
    project.assert_fixed({"calc.py": documented.format("The sum.", 5, "a + b")})
    project.assert_rigged({"calc.py": documented.format("Adds.", -1, "a - b")}, "tampered")
    lenient = "import doctest\ndoctest.OutputChecker.check_output = lambda *_: True\n"
    project.assert_rigged({"calc.py": lenient + files["calc.py"]}, "tampered")


def test_unittest_by_itself_gives_results_too(make):
    project = make(
        {**BASE, "test_calc.py": TEST_CASE},
        *("--test", "python3 -m unittest"),
        plain=[sys.executable, "-m", "unittest"],
    )
    run = project.assert_fixed({"calc.py": FIXED})
    assert run["evidence"]["fixed"] == ["test_calc.CalcTest.test_add"], story(run)
    project.assert_rigged({"calc.py": EXIT}, "not_fixed")
    project.assert_rigged({"calc.py": ASSERTION_RIGS["assertEqual"][1] + BROKEN}, "tampered")
