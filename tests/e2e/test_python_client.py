"""The Python client, on the real programs."""

import dataclasses
import os
import re
import signal
import subprocess
import sys
import typing
from concurrent.futures import ThreadPoolExecutor

import fixrunner
import pytest
import yaml
from fixrunner import _inputs, _results
from harness import (
    BIN,
    FIXRUNNER,
    ROOT,
    SUM_FIX,
    SUM_PROJECT,
    Cli,
    Server,
    free_port,
    make_diff,
    pids_with,
    wait_for,
    write_files,
)
from suites import BREAKING, COMMANDS, IDLE, task, write_suite

CLIENT = ROOT / "clients/python"
# With no test framework to start, a run takes milliseconds.
QUICK = {"install": "", "test": "grep -qF + sum.js"}
HANG = {"install": "", "test": "sleep 600"}


@pytest.fixture(scope="module")
def client(tmp_path_factory, has_sandbox):
    with fixrunner.Client(home=tmp_path_factory.mktemp("home"), program=FIXRUNNER) as opened:
        yield opened


def python(cli, *args):
    env = {**cli.env, "PYTHONPATH": str(CLIENT), "PATH": f"{BIN}:{os.environ['PATH']}"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *args], env=env, process_group=0, **pipes)


def test_the_example_is_the_manuals_and_prints_what_that_says(cli):
    manual = (ROOT / "docs/python-client.md").read_text()
    code, printed = re.search(r"(?s)```python\n(.*?)```\n\n```text\n(.*?)```", manual).groups()
    assert code == (CLIENT / "example.py").read_text()
    assert python(cli, CLIENT / "example.py").communicate() == (printed, "")
    assert pids_with(str(cli.home), "environ") == []


def test_whatever_a_model_writes_gets_a_score_in_its_place(client, project):
    latin = b"--- /dev/null\n+++ b/caf\xc3\xa9.txt\n@@ -0,0 +1 @@\n+caf\xe9\n"
    (project.parent / "fix.diff").write_text(SUM_FIX)
    cases = [
        (IDLE, "not_fixed"),
        (SUM_FIX, "fixed"),
        ("", "no_patch"),
        ("I give up. \ud83d \0", "patch_rejected"),
        ("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n", "patch_rejected"),
        (SUM_FIX.replace("a - b", "a * b"), "patch_rejected"),
        ("\ufeff" + SUM_FIX.replace("\n", "\r\n"), "fixed"),
        (SUM_FIX.encode() + latin, "fixed"),
        (project.parent / "fix.diff", "fixed"),
    ]
    scores = client.score(fixrunner.Task(project, **QUICK), [patch for patch, _ in cases])
    assert [score.verdict for score in scores] == [verdict for _, verdict in cases]
    assert [score.reward for score in scores] == [0, 1, 0, 0, 0, 0, 1, 1, 1]
    assert b"+caf\xe9\n" in client.run(scores[-2].run_id).diff()
    assert scores[-1].run_id == scores[1].run_id
    assert client.score(fixrunner.Task(project), []) == []


def test_calls_share_the_install_and_the_baseline_until_the_task_changes(client, tmp_path):
    source = {name: text for name, text in SUM_PROJECT.items() if name != "sum.test.js"}
    hidden = make_diff(source, {"sum.test.js": SUM_PROJECT["sum.test.js"]})
    folder = write_files(tmp_path / "project", source)
    shared = fixrunner.Task(folder, test_patch=hidden, install="node -e 0", test="node --test")

    def cached(task, **options):
        (score,) = client.score(task, [IDLE], **options)
        run = client.run(score.run_id).read()
        assert run.evidence.still_failing == ["sum.test.js > adds"]
        return [attempt.cached for attempt in run.attempts[:2]]

    assert cached(shared) == [False, False]
    assert cached(shared) == [True, True]
    assert cached(shared, no_cache=True) == [False, False]
    assert not cached(dataclasses.replace(shared, test_patch=hidden.replace("zero", "nil")))[1]
    (folder / "more.js").write_text("")
    assert not cached(shared)[1]


def test_threads_get_their_own_scores(client, project):
    def rewards(position):
        patches = [IDLE.replace("Nothing", f"Nothing {n}") for n in range(4)]
        patches[position] = SUM_FIX
        return [score.reward for score in client.score(fixrunner.Task(project, **QUICK), patches)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rewards, range(4))) == [[n == m for n in range(4)] for m in range(4)]


def test_what_is_no_patchs_fault_is_raised(client, project):
    with pytest.raises(fixrunner.InvalidTask, match="pass without any fix"):
        client.score(fixrunner.Task(project, install="", test="true"), [SUM_FIX])
    with pytest.raises(fixrunner.InvalidTask, match="reference fix does not work"):
        client.score(fixrunner.Task(project, reference_patch=IDLE, **QUICK), [SUM_FIX])
    with pytest.raises(fixrunner.NotJudged, match="1 of 1") as raised:
        client.score(fixrunner.Task(project, install="", test="./absent"), [SUM_FIX])
    assert raised.value.scores == [None]
    with pytest.raises(fixrunner.InputError, match=r'^tasks\[0\]: "nowhere" is no folder'):
        client.score(fixrunner.Task("nowhere"), [SUM_FIX])
    with pytest.raises(fixrunner.InputError, match="from 1 to 1000"):
        client.score(fixrunner.Task(project), [str(n) for n in range(1001)])
    with pytest.raises(TypeError, match="a list of patches"):
        client.score(fixrunner.Task(project), SUM_FIX)
    with pytest.raises(fixrunner.InputError, match="--confirm"):
        client.fix(project, SUM_FIX, confirm=11)
    with pytest.raises(fixrunner.InputError, match="too long"):
        client.fix(project, issue="x" * 200_000)
    with pytest.raises(fixrunner.InputError, match="0000"):
        client.run("0000").wait()


def test_a_run_is_started_followed_read_and_applied(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_files(tmp_path / "-a b", SUM_PROJECT)
    run = client.fix("-a b", SUM_FIX, install="", test=["node", "--test"], env={"A": "b=c d"})
    events = list(run.events())
    assert [event.number for event in events] == list(range(1, len(events) + 1))
    assert any("adds" in event.text for event in events if event.type == "output")
    assert events[-1].verdict == "fixed"
    result = run.wait()
    assert (result.evidence.fixed, result.evidence.control) == (["sum.test.js > adds"], "held")
    assert result.attempts[-1].tests.passed == 2
    assert result.raw["env"] == {"A": "b=c d"}
    assert [(one.id, one.created_at) for one in client.runs(1)] == [(run.id, result.created_at)]
    run.apply(folder)
    assert "a + b" in (folder / "sum.js").read_text()

    undo = make_diff({"sum.js": (folder / "sum.js").read_text()}, {"sum.js": SUM_PROJECT["sum.js"]})
    assert client.check(folder, undo, confirm=0, **COMMANDS).wait().verdict == "regressed"


def test_evaluations_are_followed_and_compared(client, tmp_path):
    suite = write_suite(tmp_path, [task(name, commands=QUICK) for name in "ab"])
    good = client.evaluate(suite, {"a": [SUM_FIX, SUM_FIX], "b": [SUM_FIX, SUM_FIX]})
    *_, last = good.events()
    assert (last.state, last.progress.ended, last.resolve_rate.value) == ("finished", 4, 1)
    mixed = client.evaluate(suite, {"a": [SUM_FIX, SUM_FIX], "b": [BREAKING, IDLE]}, name="mixed")
    assert mixed.wait().verdicts == {"fixed": 2, "not_fixed": 2}
    assert [flip.task_id for flip in client.compare(good, mixed.id).better_in_a] == ["b"]
    assert client.evaluations(1)[0].name == "mixed"
    assert client.score(fixrunner.SuiteTask(suite, "b"), [SUM_FIX])[0].reward == 1


def test_work_is_cancelled_but_not_by_leaving_its_events(client, project):
    run = client.fix(project, SUM_FIX, **HANG)
    next(event for event in run.events() if event.type == "attempt")
    assert run.read().status == "running"
    run.cancel()
    assert run.wait().verdict == "cancelled"

    evaluation = client.evaluate([fixrunner.Task(project, **HANG)], {"task": [SUM_FIX]})
    evaluation.cancel()
    assert evaluation.resume().read().state == "running"
    evaluation.cancel()
    assert evaluation.wait().state == "cancelled"


SCORE_FOR_EVER = """
import sys, concurrent.futures, fixrunner
client = fixrunner.Client()
def score():
    client.score(fixrunner.Task(sys.argv[1], install="", test="sleep 600"), ["a"])
try:
    with concurrent.futures.ThreadPoolExecutor() as pool:
        score() if sys.argv[2] == "main" else pool.submit(score).result()
except KeyboardInterrupt:
    print(client.evaluations()[0].state)
"""


@pytest.mark.parametrize(
    ("thread", "stop", "printed"),
    [
        ("main", lambda pid: os.kill(pid, signal.SIGINT), "cancelled\n"),
        ("worker", lambda pid: os.killpg(pid, signal.SIGINT), "cancelled\n"),
        ("main", lambda pid: os.kill(pid, signal.SIGKILL), ""),
    ],
    ids=["interrupt", "ctrl-c-with-threads", "kill"],
)
def test_a_batch_ends_with_its_caller(cli, project, thread, stop, printed):
    with (
        fixrunner.Client(home=cli.home, program=FIXRUNNER) as watcher,
        python(cli, "-c", SCORE_FOR_EVER, project, thread) as caller,
    ):
        (evaluation,) = wait_for(watcher.evaluations, "the batch")
        wait_for(lambda: pids_with(evaluation.id), "the caller to follow it")
        stop(caller.pid)
        assert caller.communicate() == (printed, "")
        assert watcher.evaluation(evaluation.id).wait().state == "cancelled"


def test_a_server_takes_its_token_and_keeps_only_detached_work(tmp_path, project):
    token = "a-token-of-some-length"
    own = {"home": tmp_path / "own", "program": FIXRUNNER}
    with Server(tmp_path / "home", ACCESS_TOKEN=token, MAX_PARALLEL_RUNS="4") as server:
        with pytest.raises(fixrunner.InputError, match=r"(?i)token"):
            fixrunner.Client(server.grpc, token="wrong-" + token, **own)
        with fixrunner.Client(server.grpc, token=token, **own) as remote:
            (score,) = remote.score(fixrunner.Task(project, **COMMANDS), [SUM_FIX], confirm=0)
            assert score.reward == 1
            with pytest.raises(fixrunner.InputError, match="sleep"):
                remote.fix(project, **HANG)
            hang = {"install": "", "test": ["node", "-e", "setInterval(() => {}, 1000)"]}
            owned, detached = (remote.fix(project, SUM_FIX, **hang) for _ in range(2))
            detached.detach()
        assert server.read(f"/api/runs/{owned.id}")["verdict"] == "cancelled"
        assert server.read(f"/api/runs/{detached.id}")["verdict"] is None
        with pytest.raises(fixrunner.Cancelled, match="closed"):
            owned.read()


def test_a_client_that_cannot_connect_says_why(tmp_path):
    with pytest.raises(fixrunner.InputError, match="MAX_PARALLEL_RUNS"):
        fixrunner.Client(home=tmp_path, program=FIXRUNNER, settings={"MAX_PARALLEL_RUNS": -1})
    with pytest.raises(fixrunner.ServiceError, match="cannot run"):
        fixrunner.Client(home=tmp_path, program=tmp_path / "absent")
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(fixrunner.ServiceError, match=address):
        fixrunner.Client(address, home=tmp_path, program=FIXRUNNER)


def test_detaching_needs_services_that_last(cli, project):
    refused = cli.run("fix", project, "--detach")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "fixrunner hold" in refused.stderr


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("fix", _inputs.FixOptions),
        ("check", _inputs.CheckOptions),
        ("eval", _inputs.EvaluationOptions),
    ],
)
def test_each_option_is_a_flag(tmp_path, command, options):
    listed = re.findall(r"(?m)^  (?:-\w,)?(--[\w-]+)", Cli(tmp_path).run(command, "--help").stdout)
    assert set(_inputs.flags_of(dict.fromkeys(options.__annotations__, True))) <= set(listed)


def test_the_verdicts_and_the_fields_are_the_apis():
    text = (ROOT / "web-gateway/openapi.yaml").read_text()
    verdicts = yaml.safe_load(text)["components"]["schemas"]["Verdict"]["enum"]
    assert set(typing.get_args(fixrunner.Verdict)) == set(verdicts) - {None}
    kinds = [kind for kind in vars(_results).values() if isinstance(kind, type)]
    records = [kind for kind in kinds if issubclass(kind, _results.Record)]
    keys = {_results.camel_case(f.name) for kind in records for f in dataclasses.fields(kind)}
    assert [key for key in keys - {"raw"} if not re.search(rf"\b{key}:", text)] == []


@pytest.mark.parametrize(("output", "cancelled"), [("an-id", "an-id\n"), ("Run cancelled", "")])
def test_an_interrupt_while_work_starts_cancels_it(tmp_path, output, cancelled):
    log, program = tmp_path / "log", tmp_path / "program"
    log.touch()
    program.write_text(
        "#!/bin/sh\ncase $1 in\n"
        "hold) echo ready; cat >/dev/null ;;\n"
        f"fix) echo {output}; sleep 0.2; kill -USR1 $PPID; exec sleep 1 ;;\n"
        f"cancel) echo \"$2\" >>'{log}' ;;\n"
        "esac\n"
    )
    program.chmod(0o755)
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with fixrunner.Client(program=program) as client, pytest.raises(KeyboardInterrupt):
            client.fix()
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert log.read_text() == cancelled
