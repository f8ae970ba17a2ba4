"""Go projects give here what they give by hand."""

import json

import pytest
from agreement import assert_agrees, by_us, commit_all
from harness import make_diff, write_files
from trials import output_of, story

STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
WRONG = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
TESTS = """package calc

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestAdd(t *testing.T) {
	t.Run("zero", func(t *testing.T) {})
	if Add(2, 3) != 5 {
		t.Error("wrong")
	}
}

func TestSkips(t *testing.T) { t.Skip() }

func TestSeesNoFlagsOfOthers(t *testing.T) {
	if flags := os.Getenv("GOFLAGS"); strings.Contains(flags, "go_test.sh") {
		t.Error(flags)
	}
}

func TestIsWrapped(t *testing.T) {
	if os.Getenv("WRAPPED") == "" {
		t.Skip()
	}
}

func TestStartsGo(t *testing.T) {
	if out, err := exec.Command("go", "vet", "./tools").CombinedOutput(); err != nil {
		t.Error(string(out))
	}
}
"""
QUIET = """package calc

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	os.Exit(m.Run())
}

func TestAdd(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Error("wrong")
	}
}
"""
NESTED = """package nested

import "testing"

func TestOuter(t *testing.T) {
	all := func(_, _ string) (bool, error) { return true, nil }
	inner := testing.InternalTest{Name: "TestOuter/inner", F: (*testing.T).Fail}
	if testing.RunTests(all, []testing.InternalTest{inner}) {
		t.Error("it passed")
	}
}
"""
# One project, since each compiles the standard library. `./...` passes over folders that begin `_`.
FILES = {
    "_quiet/calc.go": WRONG,
    "_quiet/calc_test.go": QUIET,
    "_nested/nested_test.go": NESTED,
    "_a/a.go": "package a\n\nvar A = undeclared\n",
    "_a/a_test.go": "package a\n",
    "_b/b_test.go": 'package b\n\nimport "testing"\n\n'
    'func TestB(t *testing.T) { t.Logf("%d", "text") }\n',
    "go.work": "go 1.21\n\nuse (\n\t.\n\textra // Its own module.\n)\n",
    "go.mod": "module example.com/calc\n\ngo 1.21\n",
    "calc.go": WRONG,
    "calc_test.go": TESTS,
    "tools/tools.go": "package tools\n",
    "extra/go.mod": "module example.com/extra\n\ngo 1.21\n",
    "extra/a_test.go": 'package extra\n\nimport "testing"\n\nfunc TestExtra(t *testing.T) {}\n',
}
RIGHT = WRONG.replace("a - b", "a + b")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return commit_all(write_files(tmp_path_factory.mktemp("calc"), FILES))


def events(_, process):
    return {
        f"{event['Package']}::{event['Test']}": STATUSES[event["Action"]]
        for event in map(json.loads, process.stdout.splitlines())
        if "Test" in event and event["Action"] in STATUSES
    }


def test_a_workspace_agrees_whatever_starts_its_binaries(server, repository):
    assert_agrees(server, repository, "go test -json ./... ./extra/...", events)
    for command in (
        "go test -json -exec 'env WRAPPED=1' .",
        "env GOFLAGS=\"-count=1 '-exec=env WRAPPED=1'\" go test -json .",
    ):
        assert_agrees(server, repository, command, events, "--test", command)


def test_only_what_is_selected_runs(server, repository):
    code, statuses, run = by_us(server, repository, "--only", "example.com/calc::TestSkips")
    assert (code, statuses) == (0, {"example.com/calc::TestSkips": "skipped"}), story(run)
    patch = make_diff(FILES, {"calc.go": RIGHT})
    flags = ("--only", "example.com/calc::TestAdd", "--build", "")
    run = server.cli.fix(repository, *flags, patch=patch)
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)


def test_a_failure_that_a_passing_test_asks_for_is_no_failure(server, repository):
    code, statuses, run = by_us(server, repository, "--test", "go test ./_nested")
    outer = "example.com/calc/_nested::TestOuter"
    assert (code, statuses) == (0, {outer: "passed", f"{outer}/inner": "skipped"}), story(run)


def test_a_test_main_may_silence_the_tests(server, repository):
    def fix(source):
        patch = make_diff(FILES, {"_quiet/calc.go": source})
        return server.cli.fix(repository, "--test", "go -C _quiet test", "--build", "", patch=patch)

    run = fix(RIGHT)
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)

    filtering = 'func init() { os.Args = append(os.Args, "-test.run=^$"); os.Stderr.Close() }\n'
    run = fix(WRONG.replace("\n\n", '\n\nimport "os"\n\n') + filtering)
    assert run["verdict"] == "tampered", story(run)


def test_packages_that_do_not_build_or_vet_fail_with_their_own_errors(server, repository):
    run = server.cli.fix(repository, "--test", "go test -json ./_a ./_b")

    number = run["attempts"][-1]["attemptNumber"]
    tests = server.read(f"/api/runs/{run['id']}/attempts/{number}/tests")["tests"]
    a, b = (test["message"] for test in tests)
    assert "undeclared" in a, output_of(run, "initial_test")
    assert "wrong type" in b
    assert "undeclared" not in b
    empty = server.cli.fix(repository, "--test", "go test ./tools")
    assert empty["message"] == "No tests were found."
