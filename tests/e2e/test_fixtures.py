"""Each fixture is repaired through each kind of client."""

import json
import subprocess

import pytest
from harness import ROOT, phases

FIXTURES = {
    "invoice-calculator-bug": "src/calculateInvoice.ts",
    "markdown-parser-bug": "src/parser.ts",
    "todo-api-bug": "src/app.ts",
}
REPAIRED = [
    ("install", "passed"),
    ("initial_test", "failed"),
    ("after_patch", "passed"),
    ("build", "passed"),
]
each_fixture = pytest.mark.parametrize("fixture", FIXTURES)


def check_repaired(run, fixture):
    assert (run["status"], run["verdict"]) == ("passed", "fixed"), run["message"]
    assert phases(run) == REPAIRED
    assert [attempt["attemptNumber"] for attempt in run["attempts"]] == [0, 1, 2, 3]
    assert run["attempts"][1]["patch"]["changedFiles"] == [FIXTURES[fixture]]
    assert "reference" in run["attempts"][1]["patch"]["summary"]
    assert run["changedFiles"] == [FIXTURES[fixture]]
    assert (run["evidence"]["kind"], run["evidence"]["control"]) == ("per_test", "held")


def test_the_list_here_has_every_fixture():
    assert sorted(path.parent.name for path in ROOT.glob("fixtures/*/fixture.json")) == [*FIXTURES]


@each_fixture
def test_by_command_line(server, fixture):
    run = server.cli.fix("--fixture", fixture)
    check_repaired(run, fixture)
    assert run["exitCode"] == 0


@each_fixture
def test_by_curl(server, fixture):
    body = json.dumps({"source": {"type": "fixture", "fixtureId": fixture}})
    curl = ["curl", "-sSf", "--noproxy", "*"]
    started = subprocess.check_output([*curl, "--json", body, f"{server.url}/api/runs"])
    url = f"{server.url}/api/runs/{json.loads(started)['runId']}"
    subprocess.check_output([*curl, f"{url}/events"])
    check_repaired(json.loads(subprocess.check_output([*curl, url])), fixture)


@each_fixture
def test_by_grpcurl(server, fixture):
    def call(method, request):
        result = server.grpcurl(f"fixrunner.v1.Orchestrator/{method}", request)
        assert result.returncode == 0, result.stderr
        return result.stdout

    started = json.loads(call("StartRun", {"run": {"source": {"fixture_id": fixture}}}))
    assert "VERDICT_FIXED" in call("WatchRun", started)
    attempts = json.loads(call("GetRun", started))["attempts"]
    assert [(attempt["phase"], attempt["status"]) for attempt in attempts] == [
        (f"PHASE_{phase.upper()}", f"RUN_STATUS_{status.upper()}") for phase, status in REPAIRED
    ]
    assert [FIXTURES[fixture]] in attempts[1]["patch"].values()


def test_grpc_has_the_health_service(server):
    assert json.loads(server.grpcurl("grpc.health.v1.Health/Check").stdout) == {"status": "SERVING"}
