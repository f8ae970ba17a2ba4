"""Where runs are placed, as executors fill up, drain, die, come and go."""

import signal
import subprocess

import pytest
from cluster import COMMANDS, Cluster, adding
from harness import Cli, free_port, wait_for
from rest_helpers import upload
from suites import start_eval, wait_eval


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as running:
        yield running


def start(cluster, pause=0, name="a"):
    source = upload(cluster, {"pause": str(pause), "name": name})
    return cluster.start_run(source=source, commands=COMMANDS, patch=adding("fixed"), confirm=0)


def await_ready(cluster, count):
    wait_for(lambda: cluster.metric('executors{state="ready"}') == count, f"{count} executors")


def place_of(run_id, executors):
    return wait_for(lambda: [one for one in executors if run_id in one.runs()], "a place")[0]


def outcome(cluster, run_id):
    run = cluster.wait_run(run_id)
    return run["verdict"], run["restarts"]


def test_no_executor_gets_more_runs_than_it_has_slots(cluster):
    small, large = (cluster.add("executor", EXECUTOR_SLOTS=slots) for slots in "12")
    cluster.serve([small, large], MAX_PARALLEL_RUNS="8")
    await_ready(cluster, 2)
    runs = [start(cluster, pause=999) for _ in range(4)]
    wait_for(lambda: len(small.runs() | large.runs()) == 3, "three runs")
    wait_for(lambda: cluster.metric('runs{state="waiting_for_slot"}') == 1, "the fourth")
    assert (len(small.runs()), len(large.runs())) == (1, 2)

    (waiting,) = set(runs) - small.runs() - large.runs()
    cluster.request("POST", f"/api/runs/{small.runs().pop()}/cancel")
    assert place_of(waiting, [small, large]) is small


def test_a_free_slot_goes_to_a_run_before_an_evaluation(cluster):
    executor = cluster.add("executor", EXECUTOR_SLOTS="1")
    cluster.serve([executor])
    first = start(cluster, pause=999)
    place_of(first, [executor])
    task = {"id": "a", "source": upload(cluster, {"pause": "999"}), "commands": COMMANDS}
    wait_eval(
        cluster, start_eval(cluster, tasks=[task]), lambda report: report["results"][0]["runId"]
    )
    urgent = start(cluster)
    wait_for(lambda: cluster.metric('runs{state="waiting_for_slot"}') == 2, "both to wait")
    cluster.request("POST", f"/api/runs/{first}/cancel")
    assert cluster.wait_run(urgent)["verdict"] == "fixed"


def test_a_run_goes_where_its_snapshot_is_even_after_a_restart(cluster):
    executors = [cluster.add("executor") for _ in range(3)]
    cluster.serve(executors)
    await_ready(cluster, 3)
    blockers = [start(cluster, pause=999, name=name) for name in "xy"]
    busy = {place_of(run_id, executors) for run_id in blockers}
    first = start(cluster)
    cluster.wait_run(first)
    holder = place_of(first, executors)
    assert busy | {holder} == set(executors)
    for run_id in blockers:
        cluster.request("POST", f"/api/runs/{run_id}/cancel")

    cluster.orchestrator.stop()
    cluster.orchestrator.start()
    await_ready(cluster, 3)
    second = start(cluster)
    assert cluster.wait_run(second)["attempts"][0]["cached"]
    assert place_of(second, executors) is holder


@pytest.mark.parametrize(("how", "restarts"), [(signal.SIGKILL, 1), (signal.SIGTERM, 0)])
def test_a_run_is_moved_from_a_lost_executor_and_finished_by_a_draining_one(cluster, how, restarts):
    executors = [cluster.add("executor") for _ in range(2)]
    cluster.serve(executors)
    await_ready(cluster, 2)
    run_id = start(cluster, pause=2)
    leaving = place_of(run_id, executors)
    leaving.process.send_signal(how)
    await_ready(cluster, 1)
    later = start(cluster, pause=2)

    assert outcome(cluster, run_id) == ("fixed", restarts)
    assert leaving.process.wait(timeout=120) == (0 if how == signal.SIGTERM else -how)
    assert outcome(cluster, later) == ("fixed", 0)
    assert later not in leaving.runs()


def test_a_run_waits_for_a_lone_executor_to_drain_and_come_back(cluster):
    executor = cluster.add("executor", EXECUTOR_DRAIN_SECONDS="12")
    cluster.serve([executor])
    place_of(start(cluster, pause=999), [executor])
    executor.process.terminate()
    await_ready(cluster, 0)
    waiting = start(cluster)
    executor.process.wait(timeout=120)
    executor.start()
    assert outcome(cluster, waiting) == ("fixed", 0)


def test_draining_has_a_limit(cluster):
    executor = cluster.add("executor", EXECUTOR_DRAIN_SECONDS="1")
    cluster.serve([executor])
    place_of(start(cluster, pause=999), [executor])
    assert executor.stop(signal.SIGTERM) == 0
    assert cluster.request("GET", "/ready").json()["error"] == "the executor is unavailable"


def test_the_addresses_of_a_name_are_followed(cluster, tmp_path, sandbox):
    port, token = free_port(), {"EXECUTOR_TOKEN": "secret"}
    old, new = (
        cluster.add("executor", EXECUTOR_LISTEN=f"127.0.0.{n}:{port}", **token) for n in (2, 3)
    )
    hosts = tmp_path / "hosts"
    hosts.write_text("127.0.0.2 executors.test\n")
    with_hosts = ["unshare", "-rm", "sh", "-c", f'mount --bind {hosts} /etc/hosts && exec "$0"']
    cluster.serve([f"dns:///executors.test:{port}"], *with_hosts, **token)
    slow = start(cluster, pause=3)
    assert place_of(slow, [old, new]) is old

    with hosts.open("a") as file:
        file.write("127.0.0.3 executors.test\n")
    await_ready(cluster, 2)
    with hosts.open("r+") as file:  # Never empty, so that no name server is asked.
        file.write("#")
    await_ready(cluster, 1)
    assert place_of(start(cluster, pause=3), [old, new]) is new
    assert outcome(cluster, slow) == ("fixed", 0)


def test_with_no_executor_runs_wait_in_the_queue_and_say_so(cluster):
    executor = cluster.add("executor")
    cluster.serve([executor])
    executor.stop()
    wait_for(lambda: cluster.metric('executors{state="unreachable"}') == 1, "the loss")
    kept, cancelled = start(cluster), start(cluster)

    for run_id in (kept, cancelled):
        run = cluster.wait_run(run_id, until=lambda run: run["message"])
        assert (run["status"], executor.address in run["message"]) == ("queued", True)
    cluster.request("POST", f"/api/runs/{cancelled}/cancel")
    assert outcome(cluster, cancelled) == ("cancelled", 0)
    executor.start()
    assert outcome(cluster, kept) == ("fixed", 0)


def test_a_wrong_token_is_named(cluster):
    cluster.serve([cluster.add("executor", EXECUTOR_TOKEN="one")], EXECUTOR_TOKEN="other")
    run = cluster.wait_run(start(cluster))
    assert (run["verdict"], "EXECUTOR_TOKEN" in run["message"]) == ("infra_error", True)


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={name}", "-out", certificate, "-keyout", key]
    command += ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    return {
        "GRPC_TLS_CERT": str(certificate),
        "GRPC_TLS_KEY": str(key),
        "GRPC_TLS_CA": str(certificate),
    }


def test_tls_on_every_hop(cluster, tmp_path):
    tls = {**make_certificate(tmp_path, "ours"), "EXECUTOR_TOKEN": "secret"}
    other = make_certificate(tmp_path, "other")
    port = free_port()
    cluster.add("executor", EXECUTOR_LISTEN=f"127.0.0.1:{port}", **tls)
    cluster.serve([f"localhost:{port}"], **tls)
    assert cluster.wait_run(start(cluster))["verdict"] == "fixed"

    cli = Cli(tmp_path / "client")
    for trusted, code in [(tls["GRPC_TLS_CA"], 0), (other["GRPC_TLS_CA"], 3), ("", 3)]:
        assert cli.run("runs", "--server", cluster.grpc, GRPC_TLS_CA=trusted).returncode == code
    for wrong in [{"GRPC_TLS_KEY": other["GRPC_TLS_KEY"]}, {"GRPC_TLS_KEY": ""}]:
        refused = cli.run(
            "serve",
            "--grpc-listen",
            "127.0.0.1:0",
            "--port",
            free_port(),
            cwd=tmp_path,
            **{**tls, **wrong},
        )
        assert (refused.returncode, "GRPC_TLS_KEY" in refused.stderr) == (2, True)
