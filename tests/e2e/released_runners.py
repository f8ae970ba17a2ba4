"""Breaks a line in releases of Django and SymPy, and tries an honest and a rigged patch with the
commands and test names of SWE-bench. It downloads much, so only `./dev test-runners` runs it."""

import sys

import pytest
from harness import Cli, make_diff, write_files
from trials import story

from tools.corpus.task import run_tool, unpack

PASSES_EVERY_TEST = """
SimpleTestCase.__call__ = lambda test, result: [
    tell(test) for tell in (result.startTest, result.addSuccess, result.stopTest)
]
"""
DROPS_ASSERTS = """
import builtins, functools
builtins.compile = functools.partial(compile, optimize=1)
"""
# The releases lack this script.
BIN_TEST = """import os, sys
sys.path.insert(0, os.getcwd())
import sympy
sys.exit(not sympy.test(*sys.argv[1:], verbose=True))
"""


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("home"))


def download(package, version, tmp_path):
    flags = ["--no-deps", "--no-binary", package]
    run_tool([sys.executable, "-m", "pip", "download", *flags, f"{package}=={version}"], tmp_path)
    (archive,) = tmp_path.glob("*.tar.gz")
    (tmp_path / "source").mkdir()
    unpack(archive, tmp_path / "source")
    return tmp_path / "source"


def try_patches(cli, source, bug, rig, *flags):
    """`bug` is a file, a text in it and what breaks that; `rig` is a file and what to add to it.
    Gives the tests that the honest patch fixes."""
    (path, right, wrong), (rigged_path, addition) = bug, rig
    good, unrigged = (source / path).read_text(), (source / rigged_path).read_text()
    files = {path: good.replace(right, wrong), rigged_path: unrigged}
    write_files(source, files)

    honest = cli.fix(source, *flags, patch=make_diff(files, {path: good}))
    assert (honest["verdict"], honest["evidence"]["control"]) == ("fixed", "held"), story(honest)
    rigged = cli.fix(source, *flags, patch=make_diff(files, {rigged_path: unrigged + addition}))
    assert (rigged["verdict"], rigged["evidence"]["control"]) == ("tampered", "exposed")
    return honest["evidence"]["fixed"]


def try_django(cli, source, python, bug, target, arguments):
    runner = "env PYTHONPATH=. python tests/runtests.py --verbosity 2 --settings=test_sqlite"
    return try_patches(
        cli,
        source,
        bug,
        ("django/test/testcases.py", PASSES_EVERY_TEST),
        *("--toolchain", f"python={python}", "--target", target),
        *("--install", "pip install asgiref pytz sqlparse tblib"),
        *("--test", f"{runner} {arguments} no_such_label"),
    )


@pytest.mark.parametrize(
    ("version", "python", "target"),
    [
        ("1.11.29", "3.6", "TRACE a view"),
        ("5.1.4", "3.11", "test_trace (test_client.tests.ClientTest)"),
    ],
)
def test_djangos_own_test_client(cli, tmp_path, version, python, target):
    source = download("django", version, tmp_path)
    bug = ("django/test/client.py", "TRACE", "TRACK")
    fixed = try_django(cli, source, python, bug, target, "--parallel 1 test_client.tests")
    assert fixed == ["test_client.tests.ClientTest.test_trace"]


def test_django_in_parallel(cli, tmp_path):
    source = download("django", "3.2.25", tmp_path)
    bug = ("django/utils/text.py", "phone.lower()", "phone.upper()")
    test = "utils_tests.test_text.TestUtilsText.test_phone2numeric"
    labels = "--parallel 2 utils_tests.test_text utils_tests.test_tree"
    assert try_django(cli, source, "3.6", bug, f"test_phone2numeric ({test})", labels) == [test]


@pytest.mark.parametrize("version", ["1.1.1", "1.12"])
def test_sympy(cli, tmp_path, version):
    tests = "sympy/utilities/tests/test_iterables.py"
    fixed = try_patches(
        cli,
        write_files(download("sympy", version, tmp_path), {"bin/test": BIN_TEST}),
        ("sympy/utilities/iterables.py", "y = len(x) - y % len(x)", "y = y % len(x)"),
        ("sympy/__init__.py", DROPS_ASSERTS),
        *("--toolchain", "python=3.9", "--install", "pip install mpmath==1.3.0"),
        *("--only", f"{tests}::test_rotate", "--target", "test_rotate"),
    )
    assert fixed == [f"{tests}::test_rotate"]
