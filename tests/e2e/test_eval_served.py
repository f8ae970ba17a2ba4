"""Evaluations on a running server, by REST and by a network client."""

import os
import signal
from collections import Counter

import pytest
from harness import SUM_FIX, Server, wait_for
from rest_helpers import SUM_COMMANDS, upload
from suites import (
    HANG,
    all_runs,
    rest_task,
    start_eval,
    task,
    verdicts,
    wait_eval,
    write_suite,
)


def test_a_served_one_goes_on_after_a_crash_and_takes_no_more_than_its_jobs(tmp_path):
    with Server(tmp_path, MAX_PARALLEL_RUNS="2") as server:
        source = upload(server)
        hanging = [rest_task(n, source, commands=HANG) for n in "ab"]
        stuck = start_eval(server, tasks=hanging, jobs=1)
        busy = start_eval(server, tasks=[rest_task(str(n), source, SUM_FIX) for n in range(6)])
        wait_eval(server, busy, until=lambda report: report["progress"]["ended"])
        os.kill(server.pid_of("orchestrator"), signal.SIGKILL)
        assert verdicts(wait_eval(server, busy)) == ["fixed"] * 6

        run_id = server.start_run(source=source, commands=SUM_COMMANDS, patch=SUM_FIX)
        assert server.wait_run(run_id)["verdict"] == "fixed"
        assert (
            server.cli.run("cancel", stuck[:8]).stdout == f"Evaluation {stuck[:8]} is cancelled.\n"
        )
        assert verdicts(wait_eval(server, stuck)) == ["cancelled", None]
        assert len(all_runs(server.cli)) == 8


def test_eight_evaluations_share_the_one_cap(tmp_path):
    def statuses():
        return Counter(run["status"] for run in all_runs(server.cli))

    with Server(tmp_path, MAX_PARALLEL_RUNS="4") as server:
        tasks = [rest_task(n, upload(server), commands=HANG) for n in "abcd"]
        evaluations = [start_eval(server, tasks=tasks) for _ in range(8)]
        wait_for(lambda: statuses().total() == 32 and statuses()["running"] >= 4, "the samples")
        assert statuses() == {"running": 4, "queued": 28}
        assert (
            'fixrunner_runs{state="queued"} 28\n' in server.request("GET", "/metrics").body.decode()
        )

        for eval_id in evaluations:
            server.request("POST", f"/api/evals/{eval_id}/cancel")
        assert Counter(run["verdict"] for run in all_runs(server.cli)) == {"cancelled": 32}


@pytest.mark.parametrize(("cap", "at_once"), [("", 6), ("2", 2)])
def test_the_owners_jobs_win_over_the_default_cap_but_not_over_one_that_was_set(
    tmp_path, cap, at_once
):
    def running():
        return sum(run["status"] == "running" for run in all_runs(server.cli))

    suite = write_suite(tmp_path, [task(name, commands=HANG) for name in "abcdefgh"])
    with (
        Server(tmp_path / "home", MAX_PARALLEL_RUNS=cap) as server,
        server.cli.start("eval", suite, "--jobs", 6) as command,
    ):
        assert command.stderr.readline().endswith(f", {at_once} at once\n")
        wait_for(lambda: running() == at_once, "the samples")
        command.send_signal(signal.SIGINT)
        command.communicate()
        assert len(all_runs(server.cli)) == at_once


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"tasks": []}, 400, "no tasks"),
        ({"tasks": [{"id": "a"}]}, 400, "tasks[0].source is required"),
        ({"samples": 0}, 400, "samples must be from 1 to 1000"),
        ({"jobs": 5}, 400, "MAX_PARALLEL_RUNS"),
        ({"engine": "none"}, 400, "only the patch engine takes predictions"),
        ({"tasks": [rest_task("a", {"type": "upload", "uploadId": "x"})]}, 404, "unknown uploadId"),
        (
            {"tasks": [rest_task("a", {"type": "git", "url": "https://me:pw@127.0.0.1/r"})]},
            400,
            "login",
        ),
    ],
)
def test_a_refused_request_makes_no_evaluation(server, change, status, cause):
    request = {"tasks": [rest_task("a", upload(server), SUM_FIX)], **change}
    answer = server.request("POST", "/api/evals", request)
    assert (answer.status, cause in answer.body.decode()) == (status, True), answer.body
    assert server.request("GET", "/api/evals").json()["evals"] == []


def test_a_network_client_is_held_to_the_allowed_programs(server, tmp_path):
    suite = write_suite(tmp_path, [task("a"), task("b", commands={"test": "sh t.sh"})])
    result = server.cli.run("eval", suite, "--server", server.grpc)
    assert result.returncode == 2
    assert 'suite.jsonl:2: task "b": Command not allowed: sh' in result.stderr
