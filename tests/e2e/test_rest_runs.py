import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import SUM_FIX, SUM_PROJECT, Server, make_diff, phases, write_files
from rest_helpers import (
    PASS_AT_ONCE,
    PRINT_AND_HANG,
    SUM_COMMANDS,
    curl,
    only_test,
    run_ids,
    upload,
)

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


@pytest.fixture(scope="module")
def source(server):
    return upload(server)


@pytest.fixture(scope="module")
def fixed_run(server, source):
    return server.wait_run(server.start_run(source=source, patch=SUM_FIX))


def test_health_and_readiness(server):
    for path in ("/health", "/ready"):
        answer = curl(server, path)
        assert (answer.status, answer.json()) == (200, {"ok": True})


def test_config_describes_the_service(server):
    config = curl(server, "/api/config").json()
    assert config["allowCustomRepoPaths"] is True
    assert (config["defaultRunner"], config["availableRunners"]) == ("local", ["local"])
    assert config["tensorlake"]["configured"] is False
    assert "TENSORLAKE_API_KEY" in config["tensorlake"]["reason"]


def test_fixtures_are_listed_in_order_with_their_commands(server):
    fixtures = curl(server, "/api/fixtures").json()["fixtures"]
    assert [(each["id"], each["expectedFailingArea"].split(":")[0]) for each in fixtures] == [
        ("invoice-calculator-bug", "src/calculateInvoice.ts"),
        ("markdown-parser-bug", "src/parser.ts"),
        ("todo-api-bug", "src/app.ts"),
    ]
    assert fixtures[0]["defaultCommands"]["build"] == ["npm", "run", "build"]


def test_paths_ignore_case_a_trailing_slash_and_unknown_queries(server):
    assert curl(server, "/API/Config/?x=1").status == 200


def test_a_fixed_run_reports_what_happened(fixed_run, source):
    assert re.fullmatch(UUID, fixed_run["id"])
    assert re.fullmatch(TIME, fixed_run["createdAt"])
    expected = {
        "source": source,
        "finalStatus": "passed",
        "verdict": "fixed",
        "errorMessage": None,
        "engine": "patch",
        "runner": "local",
        "maxAttempts": 3,
        "changedFiles": ["sum.js"],
    }
    assert {key: fixed_run[key] for key in expected} == expected
    assert phases(fixed_run)[-2:] == [("initial_test", "failed"), ("after_patch", "passed")]

    baseline = fixed_run["attempts"][-2]
    assert baseline["patch"]["changedFiles"] == ["sum.js"]
    (command,) = baseline["commands"]
    assert (command["command"], command["args"]) == ("npm", ["test"])
    assert (command["exitCode"], command["success"]) == (1, False)


def test_an_attempt_lists_its_tests(server, fixed_run):
    tests = curl(server, f"/api/runs/{fixed_run['id']}/attempts/1/tests").json()["tests"]
    assert sorted(test["status"] for test in tests) == ["failed", "passed"]
    failed = [test["id"] for test in tests if test["status"] == "failed"]
    assert failed == fixed_run["evidence"]["fixed"]


@pytest.mark.parametrize("number", ["9", "-1", "x"])
def test_an_absent_attempt_has_no_tests(server, fixed_run, number):
    assert curl(server, f"/api/runs/{fixed_run['id']}/attempts/{number}/tests").status == 404


def test_a_prefix_of_an_id_is_no_id(server, fixed_run):
    assert curl(server, f"/api/runs/{fixed_run['id'][:8]}").status == 404


def test_the_diff_applies_even_to_a_file_that_is_not_utf8(server, tmp_path):
    files = {**SUM_PROJECT, "sum.js": b"// caf\xe9\n" + SUM_PROJECT["sum.js"].encode()}
    edits = [{"path": "sum.js", "content": "module.exports = (a, b) => a + b;\n"}]
    run_id = server.start_run(
        source=upload(server, files), commands=SUM_COMMANDS, edits=edits, confirm=0
    )
    assert "caf\ufffd" in server.wait_run(run_id)["diff"]

    diff = curl(server, f"/api/runs/{run_id}/diff").body
    subprocess.run(["git", "apply"], input=diff, cwd=write_files(tmp_path, files), check=True)
    assert (tmp_path / "sum.js").read_text() == edits[0]["content"]


def test_an_idle_patch_fails_with_a_message(server, source):
    idle = make_diff(SUM_PROJECT, {"sum.js": SUM_PROJECT["sum.js"] + "// idle\n"})
    run = server.wait_run(server.start_run(source=source, commands=SUM_COMMANDS, patch=idle))
    assert (run["status"], run["verdict"]) == ("failed", "not_fixed")
    assert '1 test still fails: "sum.test.js > adds"' in run["errorMessage"]


def test_a_run_with_no_patch_has_no_diff(server, source):
    run = server.wait_run(server.start_run(source=source, commands=SUM_COMMANDS))
    assert (run["verdict"], run["diff"], run["attempts"][-1]["patch"]) == ("no_patch", None, None)
    assert curl(server, f"/api/runs/{run['id']}/diff").status == 409


def test_a_timeout_is_shown_on_the_command(server, source):
    run_id = server.start_run(source=source, commands=PRINT_AND_HANG, timeouts={"test": 1})
    (command,) = server.wait_run(run_id)["attempts"][-1]["commands"]
    assert (command["timedOut"], command["exitCode"], command["success"]) == (True, None, False)


def test_a_long_log_keeps_its_head_and_its_tail(server, source):
    script = "console.log('head' + 'x'.repeat(1e6) + 'tail')"
    run = server.wait_run(server.start_run(source=source, commands=only_test("node", "-e", script)))
    (command,) = run["attempts"][-1]["commands"]
    assert command["truncated"]
    assert re.fullmatch(r"(?s)head.*truncated at 200000 bytes.*tail\n", command["stdout"])


def test_a_running_run_can_be_cancelled_and_only_then_deleted(server, source):
    run_id = server.start_run(source=source, commands=PRINT_AND_HANG)
    path = f"/api/runs/{run_id}"
    server.wait_run(run_id, until=lambda run: ("initial_test", "running") in phases(run))
    assert curl(server, path, "-X", "DELETE").status == 409

    # curl declares no length for a POST with no body.
    summary = curl(server, f"{path}/cancel", "-X", "POST").json()
    assert (summary["finalStatus"], summary["verdict"]) == ("error", "cancelled")
    assert phases(curl(server, path).json())[-1] == ("initial_test", "error")

    assert curl(server, path, "-X", "DELETE").status == 204
    assert curl(server, path).status == 404
    assert run_id not in run_ids(server)


def test_cancel_leaves_an_ended_run_as_it_is(server, fixed_run):
    summary = server.request("POST", f"/api/runs/{fixed_run['id']}/cancel").json()
    assert (summary["verdict"], summary["updatedAt"]) == ("fixed", fixed_run["updatedAt"])


def test_an_idempotency_key_makes_one_run(server, source):
    def start(**changes):
        body = {"source": source, "commands": PASS_AT_ONCE, **changes}
        return server.request("POST", "/api/runs", body, {"Idempotency-Key": "once"})

    before = run_ids(server)
    with ThreadPoolExecutor(6) as pool:
        (run_id,) = set(pool.map(lambda _: start().json()["runId"], range(6)))
    assert start(maxAttempts=2).status == 409
    assert run_ids(server) == [run_id, *before]


def test_pages_cover_every_run_once_while_new_ones_arrive(tmp_path):
    with Server(tmp_path) as server:
        request = {"source": upload(server), "commands": PASS_AT_ONCE}
        started = [server.start_run(**request) for _ in range(5)]
        pages, cursor = [], ""
        while cursor is not None:
            page = curl(server, f"/api/runs?limit=2&cursor={cursor}").json()
            pages.append([run["id"] for run in page["runs"]])
            cursor = page["nextCursor"]
            server.start_run(**request)
    newest_first = started[::-1]
    assert pages == [newest_first[:2], newest_first[2:4], newest_first[4:]]


def test_the_list_filters_by_status(server, fixed_run):
    assert fixed_run["id"] in run_ids(server, "status=passed")
    assert fixed_run["id"] not in run_ids(server, "status=failed")
