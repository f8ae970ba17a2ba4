"""Many runs over three executors, while every kind of service is killed. See `./dev faults`."""

import contextlib
import http.client
import itertools
import json
import os
import random
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from cluster import Cluster, adding
from harness import pids_with, wait_for
from rest_helpers import run_ids, upload

RUNS = int(os.environ.get("FAULT_RUNS", "48"))
SEED = int(os.environ.get("FAULT_SEED", "1"))
CLIENTS = 10
CUT_OFF = (OSError, http.client.HTTPException, ValueError)
PATCHES = {"fixed": adding("fixed"), "not_fixed": adding("other"), "no_patch": ""}


def submit(cluster, request, key):
    """Sends it until it is accepted, as a client must that cannot know what a lost call did."""

    def attempt():
        with contextlib.suppress(*CUT_OFF):
            answer = cluster.request("POST", "/api/runs", request, {"Idempotency-Key": key})
            assert answer.status in (202, 503), answer.body
            return answer.json().get("runId")

    return wait_for(attempt, "a run to be accepted")


def follow(cluster, run_id):
    """Gives all its events, over as many connections as that takes."""
    events = []

    def attempt():
        connection = http.client.HTTPConnection(urlsplit(cluster.url).netloc, timeout=120)
        seen = {"Last-Event-ID": str(events[-1]["number"] if events else 0)}
        with contextlib.suppress(*CUT_OFF), contextlib.closing(connection):
            connection.request("GET", f"/api/runs/{run_id}/events", headers=seen)
            for line in connection.getresponse():
                if line.startswith(b"data: "):
                    events.append(json.loads(line[6:]))
        return events and events[-1].get("finalStatus")

    wait_for(attempt, f"the events of {run_id}", seconds=600)
    return events


def kill_until_done(cluster, executors, clients, chance):
    """Some runs end between two kills, so that none is likely to use up its restarts."""
    kinds = [[cluster.orchestrator], executors, [cluster.gateway], executors]
    for kills, kind in enumerate(itertools.cycle(kinds)):
        due = min(sum(client.done() for client in clients) + chance.randint(2, 6), RUNS)
        wait_for(lambda due=due: sum(client.done() for client in clients) >= due, "progress", 600)
        if due == RUNS:
            return kills
        time.sleep(chance.uniform(0, 0.3))
        victim = chance.choice(kind)
        victim.stop(signal.SIGKILL)
        time.sleep(chance.uniform(0, 0.2))
        victim.start()


def test_every_accepted_run_gets_one_right_verdict_and_nothing_is_left(tmp_path):
    chance = random.Random(SEED)
    marker = f"fault-{uuid.uuid4()}"
    test = f"sh -c 'sleep 999; : {marker}' & echo begun; sleep 0.1; test -e fixed"
    commands = {"install": ["sh", "-c", "true"], "test": ["sh", "-c", test]}
    expected = chance.choices(list(PATCHES), weights=[3, 2, 1], k=RUNS)
    with Cluster(tmp_path) as cluster, ThreadPoolExecutor(CLIENTS) as pool:
        executors = [
            cluster.add("executor", EXECUTOR_SLOTS="2", LEASE_SECONDS="6") for _ in range(3)
        ]
        cluster.serve(executors, MAX_PARALLEL_RUNS="6")
        sources = [upload(cluster, {"name": name}) for name in "abcd"]

        def client(number):
            request = {
                "source": sources[number % 4],
                "commands": commands,
                "patch": PATCHES[expected[number]],
            }
            run_id = submit(cluster, request, str(number))
            return run_id, follow(cluster, run_id)

        clients = [pool.submit(client, number) for number in range(RUNS)]
        kills = kill_until_done(cluster, executors, clients, chance)
        results = [one.result() for one in clients]

        for (run_id, events), verdict in zip(results, expected, strict=True):
            assert [event["number"] for event in events] == list(range(1, len(events) + 1))
            assert [event["verdict"] for event in events if event.get("finalStatus")] == [verdict]
            assert follow(cluster, run_id) == events
        assert sorted(run_ids(cluster)) == sorted(run_id for run_id, _ in results)
        restarts = sum(cluster.wait_run(run_id)["restarts"] for run_id, _ in results)
        print(f"seed {SEED}: {RUNS} runs, {kills} kills, {restarts} restarts")
        assert kills >= 4
        assert restarts > 0
        assert all(executor.runs() for executor in executors)
        wait_for(lambda: not pids_with(marker), "the commands to end")
        wait_for(lambda: not any(one.workspaces() for one in executors), "the workspaces to go")
