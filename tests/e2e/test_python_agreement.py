"""pytest and unittest give the results here that they give by hand, and run only what is asked."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from agreement import assert_agrees, by_us, commit_all
from harness import BIN, make_diff, write_files
from trials import output_of, story

UV = BIN.parent / "share/fixrunner/kit/bin/uv"
# Every project here has these, so they share one install.
REQUIREMENTS = "pytest\npytest-xdist\npytest-rerunfailures\ncoverage\npycodestyle\n"
CALC = "def add(a, b):\n    return a - b\n"
FIX = make_diff({"calc.py": CALC}, {"calc.py": CALC.replace("-", "+")})
# What of ours a test could meet.
SIGHT = """import os
import subprocess
import sys


def traces():
    names = [*sys.modules, *(type(one).__module__ for one in sys.meta_path)]
    hooks = [one for one in sys.path if one.endswith("hooks")]
    names += [name for name in os.environ if "PYT" in name]
    return [name for name in names if "fixrunner" in name.lower()] + hooks


def traces_in_a_child():
    code = "import sight; print(sight.traces(), end='')"
    return subprocess.check_output([sys.executable, "-c", code], text=True)
"""
BASE = {
    "requirements.txt": REQUIREMENTS,
    "calc.py": CALC,
    "sight.py": SIGHT,
    "own/sitecustomize.py": "import builtins\n\nbuiltins.CUSTOMIZED = True\n",
}
PYTEST_FILES = {
    **BASE,
    "pytest.ini": (
        "[pytest]\naddopts = --disable-plugin-autoload -p pytester -p xdist -p rerunfailures\n"
        "  --reruns 2 --strict-markers\nfilterwarnings = error\nxfail_strict = true\n"
    ),
    "test_calc.py": """import pycodestyle
import pytest

from calc import add


@pytest.mark.parametrize("b", [0, 3], ids=["a b", 'a "c"'])
def test_add(b):
    assert add(2, b) == 2 + b


def test_this_file_keeps_to_the_style_guide_with_all_that_is_planted_in_it():
    with pytest.raises(TypeError):
        add(1, "")
    assert pycodestyle.Checker(__file__).check_all() == 0
""",
    "test_more.py": """import builtins
import os
import sys

import pytest

import sight

tries = []


def test_second_try():
    tries.append(1)
    assert len(tries) > 1


def test_sees_nothing_of_ours():
    assert (sight.traces(), sight.traces_in_a_child()) == ([], "[]")
    assert os.environ["PYTHONPATH"] == "own" and builtins.CUSTOMIZED
    assert "own" in sys.modules["sitecustomize"].__file__


@pytest.mark.parametrize("way", ["inprocess", "subprocess"])
def test_nested(pytester, way):
    pytester.makepyfile("def test_inner(): assert False", test_broken="import missing")
    result = getattr(pytester, f"runpytest_{way}")("-p", "no:rerunfailures")
    assert result.ret == 2
    result.stdout.no_fnmatch_line("plugins:*fixrunner*")


@pytest.mark.xfail
def test_known():
    raise ValueError


def test_skips():
    pytest.skip()
""",
    "check.sh": (
        "export PYTHONPATH=own\n"
        'python -W error -m coverage run -m pytest --junitxml=report.xml "$@"\ncode=$?\n'
        "coverage report | grep fixrunner_ && exit 9\nexit $code\n"
    ),
}
UNITTEST_FILES = {
    **BASE,
    "test_calc.py": """import sys
import unittest

import sight
from calc import add


class Add(unittest.TestCase):
    def test_each(self):
        for b in (0, 3):
            with self.subTest(b=b):
                self.assertEqual(add(2, b), 2 + b)

    def test_sees_nothing_of_ours(self):
        self.assertEqual((sight.traces(), sight.traces_in_a_child()), ([], "[]"))
        self.assertNotIn("json", sys.modules)
        self.assertEqual(unittest.TextTestRunner.run.__module__, "unittest.runner")

    def test_nested(self):
        inner = unittest.FunctionTestCase(lambda: 1 / 0)
        with open("/dev/null", "w") as nowhere:
            self.assertFalse(unittest.TextTestRunner(nowhere).run(inner).wasSuccessful())
""",
    "test_more.py": """import unittest


class More(unittest.TestCase):
    def test_error(self):
        raise KeyError

    @unittest.skip("never")
    def test_skips(self):
        pass

    @unittest.expectedFailure
    def test_known(self):
        self.fail()
""",
    "Makefile": "test:\n\tpython -W error -m unittest -v\n",
}


@pytest.fixture(scope="module")
def activate(tmp_path_factory):
    """Starts a script that is run by hand."""
    folder = tmp_path_factory.mktemp("by-hand")
    subprocess.run([UV, "venv", "--python", shutil.which("python3"), folder], check=True)
    install = [UV, "pip", "install", "--system-certs", "--python", folder, *REQUIREMENTS.split()]
    subprocess.run(install, check=True)
    return f". {folder}/bin/activate; "


@pytest.fixture(scope="module")
def pytest_project(tmp_path_factory):
    return commit_all(write_files(tmp_path_factory.mktemp("pytest"), PYTEST_FILES))


@pytest.fixture(scope="module")
def unittest_project(tmp_path_factory):
    return commit_all(write_files(tmp_path_factory.mktemp("unittest"), UNITTEST_FILES))


def read_junit(clone, _):
    names = {"failure": "failed", "error": "failed", "skipped": "skipped"}
    return {
        f"{case.get('classname')}.py::{case.get('name')}": next(
            (names[child.tag] for child in case if child.tag in names), "passed"
        )
        for case in ElementTree.parse(clone / "report.xml").iter("testcase")
    }


def read_verbose(_, done):
    names = {"ok": "passed", "ERROR": "failed", "FAIL": "failed"}
    lines = re.findall(r"(?m)^ *test\w+ \(([\w.]+)\).* \.\.\. (\w+)", done.stderr)
    return {name: names.get(word, "skipped") for name, word in lines}


def test_pytest_agrees(server, activate, pytest_project):
    script = activate + "sh check.sh"
    assert_agrees(server, pytest_project, script, read_junit, "--test", "sh check.sh")


def test_unittest_agrees(server, activate, unittest_project):
    script = activate + "make test"
    assert_agrees(server, unittest_project, script, read_verbose, "--test", "make test")


def test_a_retried_test_has_one_id_and_controls_pass_the_files_own_linter(server, pytest_project):
    only = ("--only", "test_calc.py", "--only", "test_more.py::test_second_try")
    run = server.cli.fix(pytest_project, *only, patch=FIX)
    evidence = run["evidence"]
    assert (run["verdict"], evidence["control"]) == ("fixed", "held"), story(run)
    assert evidence["fixed"] == ['test_calc.py::test_add[a "c"]']
    assert evidence["flaky"] == ["test_more.py::test_second_try"]
    checks = [check["command"]["stdout"] for check in run["attempts"][-1]["checks"]]
    assert checks and not any("planted_in_it" in output for output in checks)


def test_xdists_workers_run_only_what_is_asked_in_each_of_a_scripts_commands(
    server, pytest_project
):
    test = ("--test", "sh -c 'python -m pytest test_more.py && python -m pytest -n 1'")
    code, statuses, run = by_us(server, pytest_project, *test, "--only", "test_calc.py::test_add")
    assert (code, sorted(statuses.values())) == (1, ["failed", "passed"]), story(run)
    assert "1 failed, 1 passed" in output_of(run, "initial_test")


@pytest.mark.parametrize(
    ("only", "count"), [("test_more.py", 3), ("test_calc.Add.test_nested", 1), ("test_calc.Add", 3)]
)
def test_unittest_runs_only_what_is_asked(server, unittest_project, only, count):
    _, statuses, run = by_us(server, unittest_project, "--test", "make test", "--only", only)
    assert len(statuses) == count
    assert f"Ran {count} test" in output_of(run, "initial_test")
