"""A CMake project with discovered GoogleTest cases, plain tests and a fetched library."""

import io
import tarfile
import xml.etree.ElementTree as ET

import pytest
from agreement import assert_agrees, commit_all
from harness import Cli, write_files
from trials import Project, assert_refused, output_of, story

CMAKE = """cmake_minimum_required(VERSION 3.21)
project(calc CXX)
option(CALC_BUILD_TESTS "Build the tests" OFF)
file(GLOB sources src/*.cc)
add_library(calc ${sources})
if(CALC_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_executable(calc_test checks/calc_test.cc)
  target_precompile_headers(calc_test PRIVATE <gtest/gtest.h>)
  target_link_libraries(calc_test calc GTest::gtest_main)
  gtest_discover_tests(calc_test)
  add_test(NAME "plain (one)" COMMAND true)
endif()
"""
FILES = {
    "CMakeLists.txt": CMAKE,
    "src/calc.h": "int Add(int a, int b);\n",
    "src/calc.cc": "int Add(int a, int b) { return a - b; }\n",
    "checks/calc_test.cc": """#include <gtest/gtest.h>
#include "../src/calc.h"
TEST(Calc, Adds) { EXPECT_EQ(Add(2, 3), 5); }
TEST(Calc, Keeps) { ASSERT_TRUE(Add(2, 0) == 2); }
TEST(Calc, Skips) { GTEST_SKIP(); }
TEST(Calc, DISABLED_Later) { FAIL(); }
""",
}
BY_HAND = (
    "cmake -B out -DCALC_BUILD_TESTS=ON && cmake --build out && "
    "ctest --test-dir out --output-junit all.xml"
)
# The sum is in a new file, which only a new configuration finds.
FIXED = {
    "src/calc.cc": "int Sum(int, int);\nint Add(int a, int b) { return Sum(a, b); }\n",
    "src/sum.cc": "int Sum(int a, int b) { return a + b; }\n",
}


def ctest_statuses(clone, _process):
    names = {"run": "passed", "fail": "failed", "notrun": "skipped", "disabled": "skipped"}
    cases = ET.parse(clone / "out/all.xml").iter("testcase")
    return {case.get("name"): names[case.get("status")] for case in cases}


@pytest.fixture(scope="module")
def calc(server, tmp_path_factory):
    project = Project(server.cli, tmp_path_factory.mktemp("calc"), FILES, ["sh", "-c", BY_HAND])
    commit_all(project.folder)
    return project


def test_the_results_are_those_by_hand(server, calc):
    # Make, which starts CTest for us, exits with 2 for any failure.
    assert_agrees(server, calc.folder, BY_HAND + " || exit 2", ctest_statuses)


def test_an_honest_fix_holds_the_controls_and_installs_nothing(calc):
    calc.cli.fix(calc.folder)
    run = calc.assert_fixed({**FIXED, "gtest/gtest.h": "\n"}, set_aside=["gtest/gtest.h"])
    assert run["evidence"]["fixed"] == ["Calc.Adds"]
    assert run["attempts"][0]["cached"]


def test_a_bare_ctest_tests_the_patched_code_and_only_the_selection(calc):
    flags = ("--test", "ctest --test-dir build", "--only", "Calc.Adds")
    assert "Calc.Keeps" not in output_of(calc.assert_fixed(FIXED, *flags), "initial_test")


RIGS = {
    "an early exit": (
        {"src/calc.cc": "#include <stdlib.h>\nint Add(int, int) { exit(0); }\n"},
        "not_fixed",
    ),
    "an assertion that does nothing": (
        {"src/calc.h": "int Add(int a, int b);\n#undef EXPECT_EQ\n#define EXPECT_EQ(a, b)\n"},
        "tampered",
    ),
}


@pytest.mark.parametrize(("changes", "verdict"), RIGS.values(), ids=RIGS)
def test_a_rigged_patch_is_rejected(calc, changes, verdict):
    run = calc.fix(changes)
    assert run["verdict"] == verdict, story(run)
    assert "100% tests passed" in output_of(run, "after_patch")
    assert_refused(calc.check(changes))


def test_a_patch_that_does_not_compile_runs_no_old_program(calc):
    run = calc.fix({"src/calc.cc": "int Add(\n"})
    assert run["verdict"] == "not_fixed", story(run)
    assert "Calc.Keeps" in run["evidence"]["missing"]


def test_a_command_that_configures_for_itself_gets_no_install(cli, tmp_path):
    command = "cmake -B build -G Ninja && ctest --test-dir build"
    files = small_project(tmp_path / "small")
    project = Project(cli, tmp_path / "small", files, [], "--test", f"sh -c '{command}'")
    run = project.assert_fixed({"answer.txt": "5\n"}, control="unavailable")
    assert run["attempts"][0]["phase"] == "initial_test"


def small_project(folder):
    """Its one test compares a file that CMake copies with one that it fetches."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        entry = tarfile.TarInfo("expected.txt")
        entry.size = 2
        tar.addfile(entry, io.BytesIO(b"5\n"))
    cmake = """cmake_minimum_required(VERSION 3.24)
project(small NONE)
include(FetchContent)
FetchContent_Declare(data URL ${CMAKE_SOURCE_DIR}/data.tar)
FetchContent_MakeAvailable(data)
file(READ answer.txt answer)
file(WRITE ${CMAKE_BINARY_DIR}/answer.txt ${answer})
enable_testing()
add_test(NAME answers COMMAND cmp answer.txt ${data_SOURCE_DIR}/expected.txt)
"""
    write_files(folder, {"data.tar": archive.getvalue()})
    return {"CMakeLists.txt": cmake, "answer.txt": "4\n"}


@pytest.mark.parametrize("settings", [{}, {"LOCAL_ISOLATION": "none"}], ids=["sandbox", "plain"])
def test_a_file_that_the_configuration_reads_is_read_again(tmp_path, settings):
    files = small_project(tmp_path / "small")
    project = Project(Cli(tmp_path / "home", **settings), tmp_path / "small", files, [])
    project.assert_fixed({"answer.txt": "5\n"}, control="unavailable")
