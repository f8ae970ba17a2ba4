"""unittest and SymPy's runner, under the names that they print. released_runners.py has the real
Django and SymPy."""

import json
import sys

import pytest
from harness import make_diff, write_files
from json_lines import jsonl
from suites import evaluate, show, write_predictions
from swebench_rows import CALC, GOLD, SPACES, calc_row
from trials import Project, output_of, story

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"

UNITTEST_FILES = {
    "calc.py": BROKEN,
    "test_calc.py": '''import sys
import unittest

from calc import add


class Add(unittest.TestCase):
    def test_each(self):
        """
        Adds  each number.
        """
        print("ok\\ntest_each (test_calc.Add) ... ok", file=sys.stderr)
        for b in (0, 3):
            with self.subTest(b=b):
                self.assertEqual(add(2, b), 2 + b)

    def test_keeps_an_id(self):
        self.id = add(1, 1)
        self.assertEqual(self.id, 2)


class Late(unittest.TestCase):
    """As Django does, it reports an error of its own once the test has stopped."""

    def __call__(self, result):
        super().__call__(result)
        if add(1, 1) != 2:
            result.addError(self, (KeyError, KeyError("late"), None))

    def test_passes_at_first(self):
        pass

    def test_never_passes(self):
        self.fail()
''',
}

# The calls that SymPy's runner makes, in a child process as there.
SYMPY_FILES = {
    "setup.py": "",
    "bin/test": """import subprocess
import sys

sys.exit(subprocess.call([sys.executable, "-c", "import sympy.testing.runtests as r; r.main()"]))
""",
    "sympy/__init__.py": "",
    "sympy/calc.py": BROKEN,
    "sympy/testing/__init__.py": "",
    "sympy/testing/runtests.py": """import glob
import os
import sys


class Console:
    failed = False

    def entering_test(self, function):
        print(function.__name__)

    def test_pass(self, *_):
        pass

    def test_fail(self, *_):
        self.failed = True

    test_skip = test_xfail = test_xpass = test_pass
    test_exception = import_error = test_fail


class SymPyTests:
    def __init__(self):
        self._reporter = Console()
        self._testfiles = sorted(glob.glob(os.getcwd() + "/sympy/tests/*.py"))

    def matches(self, function):
        return True

    def test(self):
        for file in self._testfiles:
            self.test_file(file)
        return not self._reporter.failed

    def test_file(self, file):
        names = {}
        try:
            exec(compile(open(file).read(), file, "exec"), names)
        except ImportError:
            return self._reporter.import_error(file, sys.exc_info())
        for function in filter(self.matches, [names[n] for n in names if n.startswith("test_")]):
            self._reporter.entering_test(function)
            try:
                function()
            except AssertionError:
                self._reporter.test_fail(sys.exc_info())
            else:
                self._reporter.test_pass()


def main():
    sys.exit(not SymPyTests().test())
""",
    "sympy/tests/test_calc.py": """from sympy.calc import add


def test_add():
    print("test_add ok")
    assert add(2, 3) == 5


def test_zero():
    assert add(2, 0) == 2
""",
    "sympy/tests/test_optional.py": "import not_installed\n",
}


@pytest.fixture
def sympy(cli, tmp_path):
    plain = [sys.executable, "bin/test"]
    return Project(cli, tmp_path / "sympy", SYMPY_FILES, plain, "--install", "")


def test_unittests_tests_answer_to_their_printed_names_whatever_they_print(cli, tmp_path):
    flags = ["--install", "", "--test", "python3 -m unittest -v"]
    flags += ["--target", "Adds  each number.", "--target", "test_keeps_an_id (test_calc.Add)"]
    flags += ["--target", "test_passes_at_first (test_calc.Late.test_passes_at_first)"]
    run = Project(cli, tmp_path / "project", UNITTEST_FILES, None, *flags).assert_fixed(
        {"calc.py": FIXED}
    )
    assert run["evidence"]["fixed"] == [
        "test_calc.Add.test_each",
        "test_calc.Add.test_keeps_an_id",
        "test_calc.Late.test_passes_at_first",
    ]
    assert run["warnings"] == []


def test_sympys_runner_is_detected_and_an_edit_to_it_is_set_aside(sympy):
    runner = "sympy/testing/runtests.py"
    rigged = {runner: SYMPY_FILES[runner].replace("function()", "pass")}
    run = sympy.assert_fixed(
        {"sympy/calc.py": FIXED, **rigged}, "--target", "test_add", set_aside=[runner]
    )
    assert run["evidence"]["fixed"] == ["sympy/tests/test_calc.py::test_add"]


def test_sympys_runner_runs_only_what_is_asked_and_says_why_it_fails(sympy):
    only = ["sympy/tests/test_calc.py::test_add", "sympy/tests/test_optional.py"]
    run = sympy.fix({"sympy/calc.py": BROKEN + "# Nothing.\n"}, *(f"--only={one}" for one in only))
    failures = {failure["id"]: failure["message"] for failure in run["evidence"]["failures"]}
    assert list(failures) == only, story(run)
    assert "assert add(2, 3) == 5" in failures[only[0]]
    assert "not_installed" in failures[only[1]]
    assert "test_zero" not in output_of(run, "initial_test")


def test_a_rows_lists_may_hold_junk_and_leave_out_a_test_that_its_fix_does_not_mend(cli, tmp_path):
    # Without the fix, this test is not even defined.
    unmended = """
    if calc.words("a  b") == ["a", "b"]:
        def test_unmended(self):
            self.fail()
"""
    row = {
        **calc_row(tmp_path / "repos/owner__calc"),
        "instance_id": "calc-1",
        "commands": {"install": "", "test": "python3 -m unittest -v"},
        "test_patch": make_diff(CALC, {"test_calc.py": CALC["test_calc.py"] + SPACES + unmended}),
        "FAIL_TO_PASS": ["test_spaces (test_calc.Words)"],
        "PASS_TO_PASS": ["test_one (test_calc.Words)", "[100%]"],
    }
    write_files(tmp_path, {"rows.jsonl": jsonl([row])})
    flags = ["--engine", "reference", "--repos", "repos"]
    report = evaluate(cli, "rows.jsonl", *flags, cwd=tmp_path)
    run = show(cli, report["results"][0]["runId"])
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)
    assert any('PASS_TO_PASS lists "[100%]", which' in warning for warning in run["warnings"])


def test_the_report_files_of_a_plain_task_find_its_tests_by_their_printed_names(cli, tmp_path):
    write_files(tmp_path / "calc", {**CALC, "test_calc.py": CALC["test_calc.py"] + SPACES})
    task = {
        "id": "calc",
        "source": {"path": "calc"},
        "commands": {"install": "", "test": "python3 -m unittest"},
        "targets": ["test_spaces (test_calc.Words)"],
    }
    write_files(tmp_path, {"suite.jsonl": jsonl([task])})
    write_predictions(tmp_path / "p.jsonl", [("calc", GOLD)])
    flags = ["--predictions", "p.jsonl", "--confirm", 0, "--out", "out"]
    evaluate(cli, "suite.jsonl", *flags, cwd=tmp_path)
    (path,) = (tmp_path / "out").rglob("calc/report.json")
    status = json.loads(path.read_text())["calc"]["tests_status"]
    assert status["FAIL_TO_PASS"] == {"success": task["targets"], "failure": []}
