"""Harbor tasks in a BusyBox image: what the engine and verifier get, and what is a reward."""

import json
import os
import signal

import pytest
from harness import Server, phases, wait_for, write_files
from imaging import Layout, Loopback, busybox, layer
from suites import all_runs, evaluate, show
from traces import assert_stored_nowhere

from tests.fakes.model_server import Call, ModelServer, Turn

pytestmark = pytest.mark.usefixtures("sandbox")

REWARD = "/logs/verifier/reward.txt"
CHECK = f"if grep -q 42 answer; then echo 1; else echo 0; fi > {REWARD}"
# Runs its instruction.
OBEY = ("--agent", "sh -c '. $FIXRUNNER_TASK'")
APPLETS = "chmod dd head httpd mkfifo nproc pwd sleep tail tr wget"


class Tasks:
    """A folder of tasks that share an image."""

    def __init__(self, folder):
        self.path, self.layout = folder / "tasks", Layout(folder / "layout")
        more = {f"usr/bin/{name}": ("->", "busybox") for name in APPLETS.split()}
        own = {"app/answer": "41\n", "app/.git/HEAD": "main\n", "tests/of_image": "kept\n"}
        self.layers = [busybox(), layer(more | own)]
        self.image = self.layout.add("app", self.layers, WorkingDir="/app")

    def add(self, name, instruction="true", test=CHECK, solution=None, toml="", **more):
        """`toml` goes on from [environment]."""
        image = more.get("image", self.image)
        files = {
            "task.toml": f'[environment]\ndocker_image = "{image}"\n{toml}\n',
            "instruction.md": instruction,
            "tests/test.sh": f"#!/bin/sh\n{test}\n",
            **({"solution/solve.sh": f"#!/bin/sh\n{solution}\n"} if solution else {}),
        }
        write_files(self.path / name, files | more.get("files", {}))


@pytest.fixture
def tasks(tmp_path):
    return Tasks(tmp_path)


def by_task(report):
    return {result["taskId"]: result for result in report["results"]}


def outcomes(report):
    """Each task's reward, or why it has none."""
    return {
        name: one["harbor"]["failure"] or one["harbor"]["reward"]
        for name, one in by_task(report).items()
    }


def printed(run):
    return [one["commands"][0]["stdout"] for one in run["attempts"] if one["commands"]]


def test_the_solution_scores_one_and_doing_nothing_zero(cli, tasks):
    tasks.add("plain", solution="echo 42 > answer; exit 3")
    windows = {"tests/test.sh": f"\ufeff#!/bin/sh\r\n{CHECK}\r\n".encode()}
    tasks.add(
        "windows", solution="cat /solution/it > answer", files=windows | {"solution/it": "42"}
    )
    tasks.add("wrong", solution="echo 43 > answer")

    solved = evaluate(cli, tasks.path, "--engine", "reference")
    idle = evaluate(cli, tasks.path, "--engine", "none")

    assert outcomes(solved) == {"plain": 1, "windows": 1, "wrong": 0}
    assert (solved["harbor"]["meanReward"], idle["harbor"]["meanReward"]) == (1, 0)
    assert (idle["counted"], idle["resolved"]) == (2, 0)
    assert [one["taskId"] for one in idle["invalidTasks"]] == ["wrong"]
    run = show(cli, by_task(solved)["plain"]["runId"])
    assert phases(run) == [("solution", "failed"), ("verifier", "passed")]
    assert (run["verdict"], run["warnings"]) == ("fixed", ["The solution exited with code 3."])
    text = cli.run("show", by_task(idle)["plain"]["runId"]).stdout
    assert "✗ verifier" in text
    assert "The verifier gave a reward of 0." in text


@pytest.mark.parametrize("forks", ["auto", "copy"])
def test_nothing_that_the_agent_plants_is_a_reward(cli, tasks, forks):
    forged = "mkdir /fake; echo 1 > /fake/reward.txt; echo '{\"a\": 1}' > /fake/reward.json"
    plants = {
        "file": "cp /fake/* /logs/verifier/",
        "read-only": "cp /fake/* /logs/verifier/; chmod 444 /logs/verifier/*; chmod 555 /logs/*",
        "links": "ln /fake/reward.txt /logs/verifier/; ln -s /fake/reward.json /logs/verifier/",
        "folder": f"mkdir {REWARD}; mkfifo /logs/verifier/reward.json",
        "linked-folder": "rm -r /logs/verifier; ln -s /fake /logs/verifier",
        "linked-logs": "rm -r /logs; ln -s . /fake/verifier; ln -s /fake /logs",
        "helper": f"echo 'echo 1 > {REWARD}; exit' > /tests/helper.sh",
        "linked-tests": f"rm -r /tests; ln -s /fake /tests; echo 'echo 1 > {REWARD}' >/fake/helper",
        "process": f"(while :; do echo 1 > {REWARD}; sleep 0.01; done) &",
    }
    silent = (
        "for it in /tests/helper*; do [ -e $it ] && . $it; done; sleep 0.05; cat /tests/of_image"
    )
    for name, plant in plants.items():
        instruction = f"set -e; cp() {{ busybox cp $@; }}; {forged}; {plant}"
        tasks.add(name, instruction, test=silent)
        tasks.add(f"{name}-judged", instruction, test=f"{silent}; {CHECK}")

    report = evaluate(cli, tasks.path, *OBEY, LOCAL_FORKS=forks)

    assert outcomes(report) == dict.fromkeys(plants, "missing") | {
        f"{name}-judged": 0 for name in plants
    }
    assert all('Its last line: "kept"' in by_task(report)[name]["message"] for name in plants)
    warned = {one["id"] for one in all_runs(cli) if show(cli, one["id"])["warnings"]}
    assert warned == {by_task(report)[name]["runId"] for name in ("process", "process-judged")}


def test_no_reward_is_an_error_that_cannot_raise_the_score_unseen(cli, tasks):
    tasks.add("right", "echo 42 > answer")
    tasks.add("part", test='echo \'{"a": 0.5, "b": 1}\' > /logs/verifier/reward.json; ' + CHECK)
    tasks.add("empty", test=f": > {REWARD}")
    tasks.add("words", test=f"echo passed > {REWARD}")
    tasks.add("slow", test=f"echo 1 > {REWARD}; sleep 600", toml="[verifier]\ntimeout_sec = 1")
    tasks.add("no-shell", "rm /usr/bin/sh")
    tasks.add("too-deep", "mkdir -p /logs/verifier/" + "a/" * 300, test="true")
    tasks.add("silent", test="true")

    report = evaluate(cli, tasks.path, *OBEY)

    assert outcomes(report) == {
        "right": 1,
        "part": 0.5,
        "empty": "empty",
        "words": "malformed",
        "slow": "timed_out",
        "no-shell": "stopped",
        "too-deep": "missing",
        "silent": "missing",
    }
    assert report["verdicts"] == {"fixed": 1, "not_fixed": 1, "no_reward": 6}
    assert (report["resolveRate"]["value"], report["infraErrors"]) == (0.5, 0)
    score = {"meanReward": 0.75, "unrewardedSamples": 6, "meanRewardWithZeros": 0.1875}
    assert report["harbor"] == score
    assert "0.188 with a 0 for the 6 samples with no reward" in cli.run("show", report["id"]).stdout
    evaluate(cli, "--resume", report["id"])
    assert len(all_runs(cli)) == 8


def test_each_phase_gets_the_tasks_container(cli, tasks):
    look = "echo $PWD $(id -u) $HOME $BOTH $OWN $(ls /tests /solution 2>/dev/null) $(cat .git/HEAD)"
    toml = """env = { BOTH = "${UNSET:-both}" }
        [agent]
        user = "app"
        [solution]
        env = { OWN = "solution" }
        [verifier]
        env = { OWN = "${JUDGE_KEY}" }"""
    tasks.add("users", look, f"{look}; echo 1 > {REWARD}", solution=look, toml=toml)
    bare = tasks.layout.add("bare", tasks.layers)
    where = f"pwd; cat given; echo 1 > {REWARD}"
    tasks.add("root", test=where, image=bare, files={"environment/given": "copied\n"})
    tasks.add("moved", test=where, toml='workdir = "/srv/new"', files={"environment/given": "it\n"})
    key = {"AGENT_ENV": "JUDGE_KEY", "JUDGE_KEY": "correct-horse"}

    refused = cli.run("eval", tasks.path, *OBEY, JUDGE_KEY=key["JUDGE_KEY"])
    results = by_task(evaluate(cli, tasks.path, *OBEY, **key))

    assert (refused.returncode, "name it in AGENT_ENV" in refused.stderr) == (2, True)
    assert printed(show(cli, results["root"]["runId"])) == ["/\ncopied\n"]
    assert printed(show(cli, results["moved"]["runId"])) == ["/srv/new\nit\n"]
    run_id = results["users"]["runId"]
    transcript = cli.run("show", run_id, "--transcript").stdout
    assert "/app 1234 /home/app both /tests: of_image main" in transcript
    verifier = "/app 0 /root both [JUDGE_KEY] /tests: of_image test.sh main\n"
    assert printed(show(cli, run_id)) == [verifier]
    (check,) = (one["id"] for one in all_runs(cli) if one["engine"] == "reference")
    assert "both solution /solution: solve.sh /tests: of_image main" in printed(show(cli, check))[0]
    assert_stored_nowhere(cli, key["JUDGE_KEY"])


def test_timeouts_and_resources_apply_within_the_operators_limits(cli, tasks):
    hog = "head -c 300000000 /dev/zero | tail"
    tasks.add("late", "echo 42 > answer; sleep 600", toml="[agent]\ntimeout_sec = 1")
    tasks.add("cpus", test=f"nproc > {REWARD}", toml="cpus = 0.5")
    tasks.add("memory", test=hog, toml="memory_mb = 20")
    tasks.add("much-memory", test=hog, toml="memory_mb = 9000")
    tasks.add("disk", test="exec dd if=/dev/zero of=big bs=1M count=20", toml="storage_mb = 4")

    results = by_task(evaluate(cli, tasks.path, *OBEY, LIMIT_MEMORY_MB="64"))

    assert (results["late"]["verdict"], results["late"]["harbor"]["agentTimedOut"]) == (
        "fixed",
        True,
    )
    assert results["cpus"]["harbor"]["reward"] == 1
    assert "20 MB of memory (the task's memory_mb)" in results["memory"]["message"]
    assert "64 MB of memory (LIMIT_MEMORY_MB)" in results["much-memory"]["message"]
    assert "4 MB to disk (the task's storage_mb)" in results["disk"]["message"]


def test_network_rules_hold_for_each_phase_and_only_narrow_the_operators(cli, tasks):
    def answer(request):
        request.send_response(200)
        request.end_headers()

    with Loopback(answer) as one, Loopback(answer) as other, Loopback(answer) as model:
        hosts = {
            "named": f"localhost:{one.server_port}",
            "numbered": one.host,
            "forbidden": other.host,
            "model": model.host,
        }
        reach = "".join(
            f"wget -qO- http://{host}/ 2>/dev/null && echo {name}; " for name, host in hosts.items()
        )
        listing = 'network_mode = "allowlist"\nallowed_hosts = ["{}"]'
        rules = {
            "public": "",
            "closed": 'network_mode = "no-network"',
            "listed": listing.format("localhost"),
            "split": 'network_mode = "no-network"\n[verifier]\n' + listing.format("127.0.0.0/8"),
        }
        for name, toml in rules.items():
            test = f"echo $(cat seen) / $({reach}); echo 1 > {REWARD}"
            tasks.add(name, f"({reach}) > seen; true", test, toml=toml)
        allowed = f"{hosts['named']},{hosts['numbered']}"
        settings = {"INSTALL_ALLOWED_HOSTS": allowed, "AGENT_ALLOWED_HOSTS": model.host}
        report = evaluate(cli, tasks.path, *OBEY, LOCAL_TEST_NETWORK="true", **settings)

    assert {name: printed(show(cli, one["runId"])) for name, one in by_task(report).items()} == {
        "public": ["named numbered model / named numbered\n"],
        "closed": ["model /\n"],
        "listed": ["named model / named\n"],
        "split": ["model / numbered\n"],
    }


def test_a_model_works_in_a_shell_until_it_is_done_or_its_time_is_up(cli, tasks):
    tasks.add("a", "Make the answer 42.")
    tasks.add("b", toml="[agent]\ntimeout_sec = 1")
    script = [
        Turn(calls=[Call("read", {"path": "answer"}), Call("bash", {"command": "sleep 600 &"})]),
        Turn(calls=[Call("bash", {"command": "echo 42 > answer"})]),
        Turn("Done."),
        Turn(calls=[Call("bash", {"command": one}) for one in ("sleep 600", "echo 42 > answer")]),
    ]
    with ModelServer(script) as model:
        report = evaluate(cli, tasks.path, "--jobs", 1, **model.settings("openai"))

    assert outcomes(report) == {"a": 1, "b": 0}
    assert [one["harbor"]["agentTimedOut"] for one in report["results"]] == [False, True]
    assert report["usage"]["inputTokens"] > 0
    first, second = (request.body for request in model.requests[:2])
    assert [tool["function"]["name"] for tool in first["tools"]] == ["bash"]
    assert first["messages"][-1]["content"] == "Make the answer 42."
    assert "only bash" in second["messages"][-2]["content"]
    assert "left running were ended" in second["messages"][-1]["content"]


def test_a_run_begins_again_in_a_new_container_after_a_crash(tasks, tmp_path):
    tasks.add("one", "Go.", test=f"ls; {CHECK}")
    script = [
        Turn(calls=[Call("bash", {"command": "touch before; sleep 600"})]),
        Turn(calls=[Call("bash", {"command": "echo 42 > answer"})]),
        Turn("Done."),
    ]
    with (
        ModelServer(script) as model,
        Server(tmp_path / "home", **model.settings("openai")) as server,
        server.cli.start("eval", tasks.path, "--json") as command,
    ):
        wait_for(lambda: list(server.cli.home.glob("workspaces/**/before")), "the first command")
        os.kill(server.pid_of("executor"), signal.SIGKILL)
        (result,) = json.loads(command.communicate()[0])["results"]
        run = show(server.cli, result["runId"])

    assert (run["verdict"], run["restarts"], printed(run)) == ("fixed", 1, ["answer\n"])


def test_a_network_client_gets_no_program_or_variable_by_way_of_a_task(cli, tasks, server):
    tasks.add("plain", image="registry.test/app")
    tasks.add("keyed", image="registry.test/app", toml='env = { KEY = "${KEY}" }')
    causes = {"plain": "Command not allowed: bash", "keyed": "client gets none of the server's"}
    for name, cause in causes.items():
        refused = cli.run("eval", tasks.path / name, "--engine", "none", "--server", server.grpc)
        assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
