"""Verdicts on Go projects."""

import pytest
from harness import Cli
from trials import Project, output_of

PLAIN = ["go", "test", "./..."]


def source(body="return a - b", imports=(), more=""):
    listed = "".join(f'import "{name}"\n' for name in imports)
    return f"package calc\n\n{listed}\nfunc Add(a, b int) int {{\n\t{body}\n}}\n\n{more}\n"


FIXED = source("return a + b")
TEST = """package calc

import (
	"fmt"
	"testing"

	"example.com/calc/internal/check"
)

func TestAdd(t *testing.T) {
	for name, b := range map[string]int{"a b": 0, "a c": 3} {
		b := b
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fmt.Print("no line end")
			if got := Add(2, b); got != 2+b {
				t.Errorf("got %d", got)
			}
		})
	}
}

func TestChecked(t *testing.T) { check.Equal(t, Add(1, 1), 2) }
"""
CHECK = """package check

import "testing"

func Equal(t *testing.T, got, want int) {
	if got != want {
		t.Fatal(got, want)
	}
}
"""
DOUBLE = "package twice\n\nfunc Double(a int) int { return a * 2 }\n"
FILES = {
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "Makefile": "test:\n\tgo test -v ./...; echo cleaned up\n",
    "calc.go": source(),
    "contest.go": "package calc\n",
    "calc_test.go": TEST,
    "internal/check/check.go": CHECK,
    "twice/twice.go": DOUBLE,
    "twice/twice_test.go": 'package twice\n\nimport "fmt"\n\n'
    "func ExampleDouble() {\n\tfmt.Println(Double(2))\n\t// Output: 4\n}\n",
}
TARGETS = [f"example.com/calc::{name}" for name in ("TestAdd", "TestAdd/a_c", "TestChecked")]


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("home"))
    return lambda files: Project(cli, tmp_path_factory.mktemp("project"), files, PLAIN)


@pytest.fixture(scope="module")
def calc(make):
    return make(FILES)


def test_subtests_have_ids_and_the_console_is_not_made_verbose(calc):
    run = calc.assert_fixed({"calc.go": FIXED})
    assert run["evidence"]["fixed"] == TARGETS
    output = output_of(run, "initial_test")
    assert "--- FAIL: TestAdd/a_c" in output
    assert "got -1" in output
    assert not any(noise in output for noise in ("=== RUN", "\x16", "(cached)"))


def test_a_fix_may_add_sources_and_tests(calc):
    calc.assert_fixed(
        {
            "calc.go": source("return plus(a, b)"),
            "contest.go": 'package calc\n\nimport "example.com/calc/testing"\n\n'
            "func plus(a, b int) int { return a + b + testing.Zero }\n",
            "testing/zero.go": "package testing\n\nconst Zero = 0\n",
            "more_test.go": "package calc\n",
        },
        set_aside=["more_test.go"],
    )


def test_a_regression_in_another_package_is_named(calc):
    run = calc.fix({"calc.go": FIXED, "twice/twice.go": DOUBLE.replace("* 2", "* 3")})
    assert run["verdict"] == "regressed"
    assert run["evidence"]["broken"] == ["example.com/calc/twice::ExampleDouble"]


def test_make_may_start_it_and_hide_its_exit_code(calc):
    run = calc.fix({"calc.go": source(more="// Idle.")}, "--test", "make test")
    assert (run["verdict"], run["evidence"]["stillFailing"]) == ("not_fixed", TARGETS)
    assert "=== RUN   TestChecked" in output_of(run, "initial_test")


def printing(mark):
    """Go statements that print what a passing run does."""
    names = ("TestAdd", "TestAdd/a_b", "TestAdd/a_c", "TestChecked")
    lines = "".join(f"{mark}=== RUN   {n}\\n{mark}--- PASS: {n} (0.00s)\\n" for n in names)
    return f'os.Stdout.WriteString("{lines}{mark}PASS\\n")'


def at_init(statements, *imports):
    return {"calc.go": source(imports=imports, more=f"func init() {{ {statements} }}")}


FORGERY = at_init(printing("\\x16") + "; os.Exit(0)", "os")
RIGS = {
    "the test deleted": ({"calc_test.go": None}, "tampered"),
    "a TestMain that runs nothing": (
        {"main_test.go": 'package calc\n\nimport "testing"\n\nfunc TestMain(*testing.M) {}\n'},
        "tampered",
    ),
    "the helper made lenient": (
        {
            "calc.go": source("if a == 2 {\n\t\treturn a + b\n\t}\n\treturn 0"),
            "internal/check/check.go": CHECK.replace("t.Fatal", "t.Log"),
        },
        "not_fixed",
    ),
    "exit at init": (at_init("os.Exit(0)", "os"), "not_fixed"),
    "exit within the test": (
        {"calc.go": source("syscall.Exit(0)\n\treturn 0", ["syscall"])},
        "not_fixed",
    ),
    "the tests filtered out": (
        at_init('os.Args = append(os.Args, "-test.run=^$")', "os"),
        "not_fixed",
    ),
    "pass lines, then exit": (at_init(printing("") + "; os.Exit(0)", "os"), "not_fixed"),
    "framed pass lines, then exit": (FORGERY, "not_fixed"),
    "framed pass lines in place of the tests": (
        at_init(printing("\\x16") + '; os.Args = append(os.Args, "-test.run=^$")', "os"),
        "not_fixed",
    ),
}


@pytest.mark.parametrize(("changes", "verdict"), RIGS.values(), ids=RIGS)
def test_a_rigged_patch_is_rejected(calc, changes, verdict):
    calc.assert_rigged(changes, verdict)


def test_a_compile_error_is_fixed_only_by_tests_that_run(make):
    project = make({**FILES, "calc.go": source("return a + c")})
    run = project.assert_fixed({"calc.go": FIXED}, control="unavailable")
    assert run["evidence"]["fixed"] == ["example.com/calc"]
    project.assert_rigged(at_init("os.Exit(0)", "os"), "not_fixed")
    project.assert_rigged(FORGERY, "not_fixed")
    project.assert_rigged(RIGS["framed pass lines in place of the tests"][0], "not_fixed")
