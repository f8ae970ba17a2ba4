"""A tiny repository with one bug, as a SWE-bench row."""

import subprocess

from harness import make_diff, write_files

CALC = {
    "calc.py": '"""Text."""\n\nLIMIT = 1\n\n\ndef words(text):\n    return text.split(" ")\n',
    "test_calc.py": """import unittest

import calc


class Words(unittest.TestCase):
    def test_one(self):
        print("Printed between the name and the status", flush=True)
        self.assertEqual(calc.words("a"), ["a"])

    def test_unlisted(self):
        self.assertEqual(calc.LIMIT, 1)
""",
}
SPACES = """
    def test_spaces(self):
        self.assertEqual(calc.words("a  b"), ["a", "b"])
"""
FIXED = CALC["calc.py"].replace('" "', "")
GOLD = make_diff(CALC, {"calc.py": FIXED})
# It stands in for pytest, and so needs no install.
STAND_IN = """import calc
assert calc.words("a  b") == ["a", "b"] and "test_spaces" in open("test_calc.py").read()
print("PASSED test_calc.py::Words::test_spaces")
print("PASSED test_calc.py::Words::test_one")
"""


def commit(repo, files):
    write_files(repo, files)
    git = ["git", "-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def calc_row(repo, **more_files):
    """Commits the repository and a later fix, and gives a row that lacks only its id."""
    base = commit(repo, {**CALC, **more_files})
    commit(repo, {"calc.py": FIXED})
    return {
        "repo": "owner/calc",
        "base_commit": base,
        "problem_statement": "Runs of spaces give empty words.",
        "patch": GOLD,
        "test_patch": make_diff(CALC, {"test_calc.py": CALC["test_calc.py"] + SPACES}),
        "FAIL_TO_PASS": ["test_calc.py::Words::test_spaces"],
        "PASS_TO_PASS": ["test_calc.py::Words::test_one"],
    }
