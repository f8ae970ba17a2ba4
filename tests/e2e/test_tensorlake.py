"""Runs on the Tensorlake runner, against its stand-in."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, SUM_FIX, SUM_PROJECT, Server, make_diff, phases, write_files
from playwright.sync_api import expect
from test_fixtures import FIXTURES
from traces import assert_stored_nowhere

from tests.fakes.model_server import Call, ModelServer, Turn
from tests.fakes.tensorlake.egress import OUTSIDE
from tests.fakes.tensorlake.server import KEY, TensorlakeServer

FIX = "sed -i 's/a - b/a + b/' sum.js"
NO_INSTALL = ("--install", "", "--confirm", "0")
RIGGED = {
    "exits early": ("process.exit(0);\n", "not_fixed"),
    "disarms assert": (
        "require('node:assert').strictEqual = () => {};\n" + SUM_PROJECT["sum.js"],
        "tampered",
    ),
    "edits the tests": (
        "require('fs').appendFileSync('sum.test.js', '\\n');\nmodule.exports = (a, b) => a + b;\n",
        "tampered",
    ),
}


def sh(script):
    return shlex.join(["sh", "-c", script])


def outline(run):
    return run["verdict"], phases(run), run["changedFiles"], run["evidence"]


def reach(server):
    """A command that prints 200 if it gets out of its sandbox to the server, and else 403."""
    url = f"http://{OUTSIDE}:{server.server_port}/v1/namespaces/default/snapshots"
    return f"curl -s -o /dev/null -w '%{{http_code}}' {url} | sed s/401/200/"


def test_the_live_check_repairs_the_fixtures(service):
    argv = [sys.executable, "-m", "tools.tensorlake_live"]
    env = {**os.environ, **service.settings}
    done = subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        [fixture, "fixed"] for fixture in FIXTURES
    ]
    assert service.lifecycle.snapshots == {}


def test_the_live_check_is_skipped_without_a_key():
    done = subprocess.check_output([sys.executable, "-m", "tools.tensorlake_live"], cwd=ROOT)
    assert done.startswith(b"Skipped")


def test_a_corpus_task_gets_its_verdicts(service):
    argv = [sys.executable, "-m", "tools.corpus", "check", "minimist-proto"]
    env = {**os.environ, **service.settings, "RUNNER_DEFAULT": "tensorlake"}
    done = subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    assert service.lifecycle.sandboxes


@pytest.mark.parametrize("trick", RIGGED)
def test_a_rigged_patch_gets_the_verdict_that_it_gets_locally(remote, project, trick):
    code, verdict = RIGGED[trick]
    patch = make_diff(SUM_PROJECT, {"sum.js": code})
    there = remote.fix(project, "--install", "", patch=patch)
    here = remote.fix(project, "--install", "", "--runner", "local", patch=patch)

    assert remote.check(project, "--install", "", patch=patch)["exitCode"] == 1
    assert (there["isolation"], here["isolation"], here["tensorlake"]) == (
        "microvm",
        "sandbox",
        None,
    )
    assert outline(there) == outline(here)
    assert (there["verdict"], there["exitCode"]) == (verdict, 1)


def test_the_api_and_the_page_report_sandboxes(service, tmp_path, project, page):
    settings = {
        **{"TENSORLAKE_DEFAULT_IMAGE": "custom", "TENSORLAKE_USE_NAMED_SANDBOXES": "true"},
        **{"TENSORLAKE_CPUS": "2", "TENSORLAKE_REMOTE_ROOT": "/home/tl-user/a b/app/"},
    }
    with Server(tmp_path, ALLOW_CUSTOM_REPO_PATHS="true", **service.settings, **settings) as server:
        config = server.request("GET", "/api/config").json()
        source = {"type": "localPath", "path": str(project)}
        run_id = server.start_run(source=source, runner="tensorlake", patch=SUM_FIX)
        early = server.request("GET", f"/api/runs/{run_id}").json()["tensorlake"]
        run = server.wait_run(run_id)
        assert service.billed == []
        page.goto(f"{server.url}/runs/{run_id}")
        expect(page.get_by_text(run["tensorlake"]["sandboxId"]).first).to_be_attached()

    assert (config["defaultRunner"], config["availableRunners"]) == (
        "local",
        ["local", "tensorlake"],
    )
    assert config["tensorlake"] == {"configured": True, "defaultImage": "custom"}
    assert (early["remoteRoot"], early["cleanupStatus"]) == ("/home/tl-user/a b/app", None)
    assert run["verdict"] == "fixed"
    named = service.lifecycle.sandboxes[run["tensorlake"]["sandboxId"]].info
    assert named["name"][:-4] == f"ai-fix-runner-{run_id[:8]}-"
    assert named["resources"] == {"cpus": 2, "memory_mb": 2048, "ephemeral_disk_mb": 10240}
    assert run["tensorlake"] == {
        **{"sandboxId": named["id"], "sandboxName": named["name"], "image": "custom"},
        **{"remoteRoot": "/home/tl-user/a b/app", "cleanupStatus": "terminated"},
    }
    commands = [attempt["commands"][0] for attempt in run["attempts"]]
    assert {command["runner"] for command in commands} == {"tensorlake"}
    assert len({command["sandboxId"] for command in commands}) == len(commands)


def test_the_hosted_shape_of_requests_works_too(sandbox, cli, tmp_path, project):
    with TensorlakeServer(tmp_path / "service", cloud=True) as service:
        service.lifecycle.starts_pending = True
        run = cli.fix(
            project, "--runner", "tensorlake", *NO_INSTALL, patch=SUM_FIX, **service.settings
        )
        assert (run["verdict"], service.billed) == ("fixed", [])


def test_an_install_is_reused_until_its_snapshot_is_deleted_here_or_there(remote, service, project):
    def is_cached():
        run = remote.fix(project, "--install", "touch installed", "--test", "test -e installed")
        assert run["verdict"] == "already_passing"
        return run["attempts"][0]["cached"]

    assert [is_cached(), is_cached()] == [False, True]
    service.lifecycle.snapshots.clear()
    assert not is_cached()
    assert service.lifecycle.snapshots
    assert remote.run("gc", "--older-than", "0").returncode == 0
    assert service.lifecycle.snapshots == {}


@pytest.mark.parametrize("how", [["--no-cache"], ["--snapshot-cache-mb", "0"]])
def test_a_snapshot_that_the_cache_drops_is_deleted(remote, service, project, how):
    assert remote.fix(project, "--install", "true", "--test", "true", *how)["exitCode"] == 0
    assert service.bodies("snapshot")
    assert service.lifecycle.snapshots == {}


@pytest.mark.parametrize(
    ("allowed", "install_gets"),
    [("", "200"), (f"{OUTSIDE}:443", "200"), ("other.test", "403"), ("127.0.0.1:4873", "403")],
)
def test_only_installs_have_a_network(remote, service, project, allowed, install_gets):
    probe = sh(reach(service))
    run = remote.fix(project, "--install", probe, "--test", probe, INSTALL_ALLOWED_HOSTS=allowed)

    assert [attempt["commands"][0]["stdout"] for attempt in run["attempts"]] == [
        install_gets,
        "403",
    ]


def test_the_model_engine_repairs(remote, project):
    script = [Turn(calls=[Call("bash", {"command": f"{FIX}; git status --short"})]), "Done."]
    with ModelServer(script) as model:
        run = remote.fix(project, *NO_INSTALL, **model.settings("openai"))

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"])
    assert " M sum.js" in model.requests[1].results[0]


def test_an_agent_gets_its_task_its_variables_and_its_hosts(remote, service, project):
    script = (
        f'grep -q adds "$FIXRUNNER_TASK" && [ "$TOKEN$({reach(service)})" = s3cret200 ] && {FIX}'
    )
    settings = {"AGENT_ENV": "TOKEN=s3cret", "AGENT_ALLOWED_HOSTS": OUTSIDE}
    run = remote.fix(project, *NO_INSTALL, "--agent", sh(script), **settings)

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"])
    started = json.dumps(service.bodies("run") + service.bodies("start"))
    assert ("fixrunner-guest" in started, "s3cret" in started) == (True, False)


def test_the_key_reaches_no_sandbox_and_no_file(remote, service, project):
    run = remote.fix(project, "--install", "env", "--test", "env")

    assert run["verdict"] == "already_passing", run["message"]
    assert ["PATH=" in step["commands"][0]["stdout"] for step in run["attempts"]] == [True, True]
    assert KEY not in json.dumps(run)
    assert {KEY.encode() in request.body for request in service.requests} == {False}
    assert_stored_nowhere(remote, KEY)


def test_a_source_too_large_for_one_request_arrives_whole(remote, project):
    write_files(project, {"blob": os.urandom(5_000_000)})
    run = remote.fix(project, "--install", "", "--test", "sha256sum blob")

    expected = subprocess.check_output(["sha256sum", "blob"], cwd=project, text=True)
    assert run["attempts"][0]["commands"][0]["stdout"] == expected


def test_the_last_test_sandbox_can_be_kept_until_gc(remote, service, project):
    keep = {"TENSORLAKE_KEEP_SANDBOXES": "true"}
    run = remote.fix(project, "--install", "", patch=SUM_FIX, **keep)
    kept = run["tensorlake"]["sandboxId"]

    assert (run["tensorlake"]["cleanupStatus"], service.billed) == ("kept", [kept])
    assert "a + b" in (service.lifecycle.sandboxes[kept].machine.disk / "repo/sum.js").read_text()
    assert (
        f"Sandbox    {kept}, kept with the files in /home/tl-user/repo"
        in remote.run("show", run["id"]).stdout
    )
    assert remote.fix(project, "--runner", "local", *NO_INSTALL, **keep)["keptWorkspace"] is None
    assert service.billed == [kept]
    assert "1 kept workspace" in remote.run("gc", "--older-than", "0").stdout


def test_keep_workspaces_brings_the_files_home(remote, project):
    run = remote.fix(project, *NO_INSTALL, patch=SUM_FIX, KEEP_WORKSPACES="true")

    assert run["tensorlake"]["cleanupStatus"] == "terminated"
    assert "a + b" in Path(run["keptWorkspace"], "sum.js").read_text()


def test_the_doctor_tries_the_key(remote, cli):
    def line(result):
        return next(line for line in result.stdout.splitlines() if "tensorlake" in line)

    assert "TENSORLAKE_API_KEY turns this runner on" in line(cli.run("doctor"))
    assert "takes the key" in line(remote.run("doctor"))
    refused = remote.run("doctor", TENSORLAKE_API_KEY="wrong")
    assert "it refused TENSORLAKE_API_KEY" in line(refused)
    assert refused.returncode == 1


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"TENSORLAKE_API_KEY": " "}, "RUNNER_DEFAULT=tensorlake needs TENSORLAKE_API_KEY"),
        ({"TENSORLAKE_REMOTE_ROOT": "/tmp/repo"}, "snapshots leave /tmp out"),
        ({"TENSORLAKE_REMOTE_ROOT": "repo"}, "absolute path"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(remote, service, project, settings, complaint):
    result = remote.run("fix", project, **settings)

    assert (result.returncode, result.stdout, service.bodies("create")) == (2, "", [])
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (
            {"TENSORLAKE_REMOTE_ROOT": "/workspace/repo"},
            "write the parent of TENSORLAKE_REMOTE_ROOT",
        ),
        ({"TENSORLAKE_DEFAULT_IMAGE": "node:22"}, "image node:22 is not registered"),
    ],
)
def test_a_setting_that_fails_at_the_service_ends_the_run(remote, project, settings, complaint):
    run = remote.fix(project, **settings)

    assert (run["verdict"], run["exitCode"]) == ("infra_error", 3)
    assert complaint in run["message"]
