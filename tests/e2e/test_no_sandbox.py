"""A machine whose kernel refuses the sandbox."""

import os

import pytest
from harness import SUM_FIX, write_files


@pytest.fixture
def refused(cli, tmp_path):
    script = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"
    stubs = write_files(tmp_path / "stubs", {"bwrap": script})
    (stubs / "bwrap").chmod(0o755)
    cli.env |= {"PATH": f"{stubs}:{os.environ['PATH']}", "LOCAL_ISOLATION": "sandbox"}
    return cli


def test_a_built_in_fixture_runs_by_plain_spawn_and_says_so(refused):
    run = refused.fix("--fixture", "markdown-parser-bug", "--confirm", "0")
    assert (run["verdict"], run["isolation"]) == ("fixed", "none")


def test_anything_else_is_refused_with_the_remedy(refused, project):
    fixture = ["--fixture", "markdown-parser-bug"]
    changes = [["--patch", "-"], ["--test", "node evil.js"], ["--env", "NODE_OPTIONS=-r x"]]
    for source in [[project], *([*fixture, *flags] for flags in changes)]:
        result = refused.run("fix", *source, stdin=SUM_FIX)
        assert result.returncode == 2
        assert "Permission denied" in result.stderr
        assert "LOCAL_ISOLATION=none" in result.stderr


def test_the_doctor_names_the_problem(refused):
    result = refused.run("doctor")
    assert result.returncode == 1
    assert "Permission denied" in result.stdout


def test_the_operator_can_do_without(refused, project):
    run = refused.fix(project, patch=SUM_FIX, LOCAL_ISOLATION="none")
    assert (run["verdict"], run["isolation"]) == ("fixed", "none")
