"""Python projects are installed as they install themselves, with no flags."""

import json
import subprocess
import tarfile

import pytest
from agreement import commit_all, git
from harness import BIN, Cli, Server, make_diff, write_files
from trials import story

UV = BIN.parent / "share/fixrunner/kit/bin/uv"
FLIT = '[build-system]\nrequires = ["flit_core>=3.4,<4"]\nbuild-backend = "flit_core.buildapi"\n'
APP = '"""An application."""\n\nanswer = 41\n'
# unittest's, so that no test pays for an install of pytest that it is not about.
CHECK = """import os, subprocess, sys, unittest
from importlib import metadata, util

import app


class Check(unittest.TestCase):
    def test_answer(self):
        self.assertEqual(app.answer, 42)

    def test_environment(self):
        {}
"""
UNITTEST = ("--test", "python3 -m unittest")


def project_table(*lines):
    return "\n".join(('[project]\nname = "app"\ndescription = ""', *lines, ""))


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("home"))


def assert_fixed(cli, folder, *flags, source="app.py", **settings):
    patch = make_diff({source: APP}, {source: APP.replace("41", "42")})
    run = cli.fix(folder, "--confirm", 0, *flags, patch=patch, **settings)
    assert run["verdict"] == "fixed", story(run)
    counts = run["attempts"][-1]["tests"]
    assert (counts["passed"], counts["failed"]) == (2, 0), story(run)
    return run


def test_a_package_has_a_virtual_environment_that_a_fork_carries_along(cli, tmp_path):
    in_another_home = (
        'env = {"HOME": "/nonexistent", "PATH": os.environ["PATH"]}; '
        'subprocess.run(["python", "-m", "app"], cwd="/", env=env, check=True); '
        'assert util.find_spec("six") and not util.find_spec("pytest")'
    )
    files = {
        "pyproject.toml": FLIT
        + project_table('version = "1"', "optional-dependencies.x = ['six']"),
        "tox.ini": "[testenv]\nextras = x\ncommands = coverage run -m unittest {posargs}\n",
        "src/app.py": APP,
        "test_app.py": CHECK.format(in_another_home),
    }
    folder = write_files(tmp_path, files)
    assert_fixed(cli, folder, source="src/app.py", LOCAL_ISOLATION="none")
    again = assert_fixed(cli, folder, source="src/app.py", LOCAL_ISOLATION="none")
    assert again["attempts"][0]["cached"]


def test_modules_that_are_no_package_get_the_dependencies_of_their_commits_date(
    cli, tmp_path, monkeypatch
):
    files = {
        "pyproject.toml": project_table('version = "1"', 'dependencies = ["six"]'),
        "app.py": APP,
        "other.py": "",
        "test_app.py": CHECK.format('assert metadata.version("six") == "1.16.0"'),
    }
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-06-01T12:00:00Z")
    run = assert_fixed(cli, commit_all(write_files(tmp_path, files)), *UNITTEST)
    assert "those of 2024-06-01, the commit's date" in " ".join(run["warnings"])


def test_a_users_pip_command_keeps_to_the_date_that_is_asked_for(cli, tmp_path):
    files = {
        "pyproject.toml": project_table('version = "1"', 'dependencies = ["six"]'),
        "src/app.py": APP,
        "test_app.py": CHECK.format('assert metadata.version("six") == "1.14.0"'),
    }
    install = ("--install", "python3 -m pip install --user -e .", "--as-of", "2020-03-01")
    assert_fixed(cli, write_files(tmp_path, files), *UNITTEST, *install, source="src/app.py")


def test_a_uv_workspace_is_installed_from_its_lockfile_and_runs_offline(cli, tmp_path):
    files = {
        "pyproject.toml": (
            '[tool.uv.workspace]\nmembers = ["member"]\n[dependency-groups]\ntest = ["six"]\n'
        ),
        "member/pyproject.toml": FLIT + project_table('version = "1"'),
        "member/app.py": APP,
        "Makefile": "test:\n\tuv run python -c 'import app'\n\t.venv/bin/python -m unittest\n",
        "test_app.py": CHECK.format('assert metadata.version("six") == "1.15.0"'),
    }
    folder = write_files(tmp_path, files)
    lock = [UV, "lock", "--system-certs", "--no-cache", "--upgrade-package", "six==1.15.0"]
    subprocess.run(lock, cwd=folder, check=True)
    assert_fixed(cli, folder, "--test", "make test", source="member/app.py")


LOCKED_SIX = '[[package]]\nname = "six"\nversion = "1.15.0"\nfiles = []\n'
MANAGERS = {
    "poetry": (
        '[tool.poetry]\npackage-mode = false\ndependencies.python = "^3.9"\n'
        'group.test.dependencies.six = "^1.10"\n',
        LOCKED_SIX + 'optional = false\npython-versions = "*"\ngroups = ["test"]\n'
        '[metadata]\nlock-version = "2.1"\npython-versions = "^3.9"\ncontent-hash = "outgrown"\n',
    ),
    "pdm": (
        project_table('version = "1"', 'requires-python = ">=3.9"')
        + '[tool.pdm]\ndistribution = false\n[dependency-groups]\ntest = ["six"]\n',
        LOCKED_SIX + 'groups = ["test"]\n[metadata]\ngroups = ["default", "test"]\n'
        'strategy = ["inherit_metadata"]\nlock_version = "4.5.0"\ncontent_hash = "sha256:0"\n'
        'targets = [{requires_python = ">=3.9"}]\n',
    ),
}


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_is_fetched_apart_and_keeps_to_its_lockfile(cli, tmp_path, manager):
    check = f'assert metadata.version("six") == "1.15.0" and not util.find_spec("{manager}")'
    manifest, lockfile = MANAGERS[manager]
    files = {
        "pyproject.toml": manifest,
        f"{manager}.lock": lockfile,
        "app.py": APP,
        "test_app.py": CHECK.format(check),
    }
    assert_fixed(cli, write_files(tmp_path, files), "--test", f"{manager} run python -m unittest")


FROM_GIT = """[build-system]
requires = ["hatchling", "hatch-vcs"]
build-backend = "hatchling.build"
[tool.hatch.version]
source = "vcs"
raw-options.local_scheme = "no-local-version"
[tool.hatch.build]
include = ["*.py"]
[project]
dynamic = ["version"]
"""


@pytest.mark.parametrize(("tag", "version"), [("v1.4.0", "1.4.1.dev2"), (None, "9999.0.0")])
def test_a_version_comes_from_the_tag_and_reaches_no_dependency(cli, tmp_path, tag, version):
    dependency = {
        "pyproject.toml": FROM_GIT + 'name = "dep"\n',
        "PKG-INFO": "Metadata-Version: 1.1\nName: dep\nVersion: 3.2.1\n",
        "dep.py": "",
    }
    versions = '[metadata.version(name) for name in ("app", "dep")]'
    folder = write_files(
        tmp_path / "app",
        {
            "pyproject.toml": FROM_GIT + 'name = "app"\n',
            "requirements.txt": "./dep-3.2.1.tar.gz\n",
            "app.py": APP.replace("41", "42"),
            "test_app.py": CHECK.format(f'self.assertEqual({versions}, ["{version}", "3.2.1"])'),
        },
    )
    with tarfile.open(folder / "dep-3.2.1.tar.gz", "w:gz") as archive:
        archive.add(write_files(tmp_path / "dep", dependency), "dep-3.2.1")
    if tag:
        git(commit_all(folder), "tag", tag)
        for _ in range(2):
            git(folder, "commit", "--allow-empty", "--message", "More")

    run = cli.fix(folder, *UNITTEST)

    assert (run["exitCode"], run["attempts"][-1]["tests"]["passed"]) == (0, 2), json.dumps(run)


def test_a_server_that_allows_python_allows_its_detected_installer(tmp_path):
    files = {"pyproject.toml": project_table('version = "1"'), "app.py": APP, "test_app.py": ""}
    body = {"source": {"type": "localPath", "path": str(write_files(tmp_path / "app", files))}}
    settings = {"ALLOW_CUSTOM_REPO_PATHS": "true", "ALLOWED_COMMANDS": "python3"}
    with Server(tmp_path / "home", **settings) as server:
        run = server.read(f"/api/runs/{server.start_run(**body)}")
        given = {"install": run["commands"]["install"]}
        refused = server.request("POST", "/api/runs", {**body, "commands": given})
        evaluation = server.request(
            "POST", "/api/evals", {"tasks": [{"id": "a", **body}], "engine": "none"}
        )

    assert given["install"][0] == "uv"
    assert evaluation.status == 202, evaluation.body
    assert (refused.status, b"Command not allowed: uv" in refused.body) == (400, True)
