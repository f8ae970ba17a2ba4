"""Untested hunks and suspicious lines, with real test frameworks."""

import pytest
from harness import make_diff, write_files
from trials import story

pytestmark = pytest.mark.usefixtures("sandbox")


def fix(cli, folder, files, changes, *flags):
    run = cli.fix(write_files(folder, files), *flags, patch=make_diff(files, changes))
    assert run["verdict"] == "fixed", story(run)
    return run


def states(run):
    return [(h["path"], h["line"], h["state"], h["neededBy"]) for h in run["evidence"]["hunks"]]


def count_tests_in_trials(run):
    checks = [check for attempt in run["attempts"] for check in attempt["checks"]]
    counts = [check["tests"] for check in checks if check["kind"] == "without_hunk"]
    return sum(count["passed"] + count["failed"] for count in counts if count)


BEFORE = """\
def slug(title):
    return title

def spare():
    return 1

def far():
    return 1

def also_spare():
    return 1
"""
AFTER = '''\
from helper import ONE
def slug(title):
    if title == "Hello, World!":
        return "hello-world"
    return title

def spare():
    return 2

def far():
    """Is called by no name."""
    return 1

def also_spare():
    return 2
'''
TESTS = """\
import unittest
import lib

class Slug(unittest.TestCase):
    def test_slug(self):
        self.assertEqual(lib.slug("Hello, World!"), "hello-world")
"""
MANY_TESTS = """\
import unittest

class Many(unittest.TestCase):
    def test_distant(self):
        import facade
        self.assertTrue(facade.works())

for number in range(600):
    setattr(Many, f"test_{number}", lambda self: None)
"""


def test_a_large_suite_tells_each_hunk_in_few_full_runs(cli, tmp_path):
    files = {
        "lib.py": BEFORE,
        "deep.py": "def value():\n    return 0\n",
        "facade.py": "import deep\n\ndef works():\n    return deep.value() == 0\n",
        "test_lib.py": TESTS,
        "test_many.py": MANY_TESTS,
    }
    changes = {
        "NEWS.md": "Slugs.\n",
        "deep.py": "def value():\n    return 5\n",
        "facade.py": files["facade.py"].replace("== 0", "== 5"),
        "helper.py": "ONE = 1\n",
        "lib.py": AFTER,
    }
    flags = ["--test", "python3 -m unittest", "--confirm", "0", "--hunks", "20"]
    run = fix(cli, tmp_path / "project", files, changes, *flags)

    distant = ["test_many.Many.test_distant"]
    assert states(run) == [
        ("NEWS.md", 1, "passed_over", []),
        ("deep.py", 2, "needed", distant),
        ("facade.py", 4, "needed", distant),
        ("helper.py", 1, "needed_to_load", []),
        ("lib.py", 1, "untested", []),
        ("lib.py", 3, "needed", ["test_lib.Slug.test_slug"]),
        ("lib.py", 8, "untested", []),
        ("lib.py", 11, "passed_over", []),
        ("lib.py", 15, "untested", []),
    ]
    assert run["evidence"]["untested"][0] == {"path": "lib.py", "line": 1, "lines": 1}
    assert count_tests_in_trials(run) < 3 * 602
    assert [(line["path"], line["line"]) for line in run["evidence"]["suspicious"]] == [
        ("lib.py", 3)
    ]


def test_an_exit_code_tells_hunks_of_what_the_install_builds(cli, tmp_path):
    files = {"lib.sh": "a=1\n\nb=1\n\nc=1\n", "test.sh": '. ./built.sh; [ "$a" = 2 ]\n'}
    changes = {"lib.sh": files["lib.sh"].replace("1", "2")}
    flags = ["--install", "cp lib.sh built.sh", "--test", "sh test.sh", "--hunks", "2"]
    run = fix(cli, tmp_path / "project", files, changes, *flags)

    assert [state for _, _, state, _ in states(run)] == ["needed", "untested", "not_tried"]
    assert run["evidence"]["hunksNotTried"] == 1
