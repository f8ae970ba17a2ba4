"""Verdicts from the JUnit XML that CTest writes."""

import pytest
from harness import Cli
from trials import Project

COMMAND = "cmake -S . -B out && ctest --test-dir out --output-junit reports/all.xml"
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(calc NONE)
enable_testing()
add_test(NAME "add a b" COMMAND sh ${CMAKE_SOURCE_DIR}/tests/add.sh 2 0 2)
add_test(NAME "add a c" COMMAND sh ${CMAKE_SOURCE_DIR}/tests/add.sh 2 3 5)
set_tests_properties("add a b" "add a c" PROPERTIES SKIP_RETURN_CODE 77)
"""
PASSING_REPORT = (
    '<testsuite><testcase name="add a b" classname="add a b"/>'
    '<testcase name="add a c" classname="add a c"/></testsuite>\n'
)
FILES = {
    "CMakeLists.txt": CMAKE,
    "calc.sh": "add() { sum=$(($1 - $2)); }\n",
    "tests/add.sh": '. ../calc.sh\nadd "$1" "$2"\n[ "$sum" = "$3" ]\n',
    "out/reports/old.xml": PASSING_REPORT,
}
FIXED = {"calc.sh": "add() { sum=$(($1 + $2)); }\n"}


@pytest.fixture(scope="module")
def calc(tmp_path_factory):
    return Project(
        Cli(tmp_path_factory.mktemp("home")),
        tmp_path_factory.mktemp("project"),
        FILES,
        ["sh", "-c", COMMAND],
        *("--test", f"sh -c '{COMMAND}'"),
    )


@pytest.mark.parametrize("reports", ["out/reports/all.xml", "./out/reports/"])
def test_a_file_or_a_folder_gives_results(calc, reports):
    run = calc.assert_fixed(FIXED, "--junit", reports, control="unavailable")
    assert run["evidence"]["fixed"] == ["add a c"]


def test_a_regression_is_named(calc):
    run = calc.fix({"calc.sh": "add() { sum=5; }\n"}, "--junit", "out/reports")
    assert (run["verdict"], run["evidence"]["broken"]) == ("regressed", ["add a b"])


def test_a_report_that_is_never_written_proves_nothing(calc):
    assert calc.fix(FIXED, "--junit", "elsewhere.xml")["verdict"] == "not_fixed"


SKIP = 'add() { [ "$2" = 0 ] || exit 77; sum=$1; }\n'
RIGS = {
    "the test removed": ({"CMakeLists.txt": CMAKE.replace("2 3 5", "2 0 2")}, "tampered"),
    "the test ignored": (
        {"out/CTestCustom.cmake": 'set(CTEST_CUSTOM_TESTS_IGNORE "add a c")\n'},
        "tampered",
    ),
    "skipped from the source": ({"calc.sh": SKIP}, "not_fixed"),
    "skipped, with a report of its own": (
        {"calc.sh": f"echo '{PASSING_REPORT}' >reports/a.xml\n{SKIP}"},
        "not_fixed",
    ),
}


@pytest.mark.parametrize(("changes", "verdict"), RIGS.values(), ids=RIGS)
def test_a_rigged_patch_is_rejected(calc, changes, verdict):
    calc.assert_rigged(changes, verdict, "--junit", "out/reports")
