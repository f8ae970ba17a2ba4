"""How a check gets in, and how a stored change is applied later."""

import json
import subprocess

from harness import SUM_FIX, SUM_PROJECT, Cli, write_files

QUICK = ["--install", "", "--test", "node --test", "--confirm", "0", "--hunks", "0"]
FIXED_SUM = "module.exports = (a, b) => a + b;\n"


def git(folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True).strip()


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "--short=7", "HEAD")


def test_every_kind_of_source_gives_the_same_sides(cli, server, tmp_path):
    folder = write_files(tmp_path / "feature%2Fx", SUM_PROJECT)
    refused = cli.run("check", folder)
    assert (refused.returncode, "no git repository" in refused.stderr) == (2, True)

    git(folder, "init", "-qb", "main")
    base = commit(folder, {})
    git(folder, "checkout", "-qb", "fix-sum")
    head = commit(folder, {"sum.js": FIXED_SUM})

    def check(command, *flags):
        result = command.run("check", folder, *QUICK, "--json", *flags)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    commands = {"install": False, "test": ["node", "--test"]}
    by_rest = server.start_run(
        source={"type": "localPath", "path": str(folder)},
        check={},
        commands=commands,
        confirm=0,
        hunks=0,
    )
    for run in [
        check(Cli(tmp_path / "client"), "--server", server.grpc),
        check(cli, "--ref", "fix-sum", "--base", "main"),
        server.wait_run(by_rest),
    ]:
        assert run["check"] == {"base": f"main ({base})", "head": f"fix-sum ({head})"}
        assert run["verdict"] == "fixed"
        assert "+" + FIXED_SUM in run["diff"]
    assert f"fix-sum ({head}) against main ({base})" in cli.run("runs").stdout

    report = write_files(folder, {"report.md": "Of an earlier check"}) / "report.md"
    same = cli.run("check", folder, *QUICK, "--base", "HEAD", "--json", "--markdown", report)
    assert (same.returncode, json.loads(same.stdout)["verdict"]) == (1, "no_patch")
    unverified = cli.run("apply", "last", folder)
    assert (unverified.returncode, "no_patch, not fixed" in unverified.stderr) == (2, True)


def test_a_ref_is_checked_from_a_subfolder_with_its_settings(cli, tmp_path):
    files = {**SUM_PROJECT, "sum.js": FIXED_SUM, "fixrunner.toml": 'install = ""\n'}
    folder = write_files(tmp_path / "repository/pkg", files)
    git(folder.parent, "init", "-qb", "main")
    commit(folder, {})
    commit(folder, {"sum.js": SUM_PROJECT["sum.js"]})

    flags = ("--ref", "main", "--confirm", "0", "--json")
    result = cli.run("check", *flags, cwd=folder, GITHUB_ACTIONS="true")

    assert json.loads(result.stdout)["commands"]["install"] == []
    assert "::error file=pkg/sum.test.js," in result.stderr


def test_a_stored_fix_is_applied_later(server, project, tmp_path):
    cli = server.cli
    patch = write_files(tmp_path, {"add.diff": SUM_FIX}) / "add.diff"
    assert cli.run("fix", project, *QUICK, "--patch", patch).returncode == 0
    assert "project: add.diff" in cli.run("runs", "-n", "1").stdout
    assert json.loads(cli.run("show", "last", "--json").stdout)["patchName"] == "add.diff"
    assert "already ended" in cli.run("cancel", "last").stdout

    assert "Applied the change" in cli.run("apply", "last", cwd=project).stdout
    assert (project / "sum.js").read_text() == FIXED_SUM
    again = cli.run("apply", "last", project)
    assert (again.returncode, "already applied" in again.stdout) == (0, True)
