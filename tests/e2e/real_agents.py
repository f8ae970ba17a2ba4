"""The named agents, installed from their makers' packages, against a scripted model on loopback.

`./dev test-agents` runs this file. Its name keeps its large downloads out of `./dev test`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, SUM_PROJECT, Cli, Server, write_files
from imaging import Layout, busybox
from suites import evaluate, show
from traces import assert_stored_nowhere

from tests.fakes.model_server import Call, HttpError, ModelServer, Turn, Usage

# As long as real ones, which is longer than a terminal's line.
KEY = "sk-" + "0123456789abcdef" * 10
OTHER_KEY = "sk-of-the-other-vendor-77"
FIX = "sed -i 's/a - b/a + b/' sum.js"
SUM_EDIT = (
    "sum.js\n```\n<<<<<<< SEARCH\nmodule.exports = (a, b) => a - b;\n=======\n"
    "module.exports = (a, b) => a + b;\n>>>>>>> REPLACE\n```\n"
)
USAGE = Usage(1000, 50)


@pytest.fixture(scope="module")
def cli(has_sandbox):
    """All share one cache. It is not under /tmp, where Codex makes no helpers."""
    home = Path(tempfile.mkdtemp(dir=ROOT / "build"))
    yield Cli(home)
    shutil.rmtree(home)


def running(agent, command):
    """What makes the agent run a command and stop."""

    def turn(tool, arguments):
        return Turn("On it.", [Call(tool, arguments)], usage=USAGE)

    if agent == "claude-code":
        return [turn("Bash", {"command": command}), Turn("Done.", usage=USAGE)]
    if agent == "codex":
        code = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return [turn("exec", code), Turn("Done.", usage=USAGE)]
    submit = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
    return [turn("bash", {"command": command}), turn("bash", {"command": submit})]


def at(model, api):
    """Both vendors' variables lead to loopback, and only one of the keys opens it."""
    return {
        "ANTHROPIC_BASE_URL": model.url,
        "OPENAI_BASE_URL": model.url + "/v1",
        "ANTHROPIC_API_KEY": KEY if api == "anthropic" else OTHER_KEY,
        "OPENAI_API_KEY": KEY if api == "openai" else OTHER_KEY,
    }


def transcript_of(cli, run):
    return cli.run("show", run["id"], "--transcript").stdout


@pytest.mark.parametrize(
    ("agent", "api", "name", "more"),
    [
        ("claude-code", "anthropic", "claude-opus-5-6", {}),
        ("codex", "openai", "gpt-6.2-sol", {}),
        ("mini-swe-agent", "anthropic", "claude-opus-5-6", {}),
        ("mini-swe-agent", "openai", "gpt-6.2-sol", {"MODEL_OPENAI_API": "responses"}),
    ],
)
def test_one_with_a_shell_has_its_own_key_and_host_and_the_projects_path(
    cli, project, sandbox, agent, api, name, more
):
    with ModelServer([]) as other:
        look = f"""{FIX}; env | tee dump.txt | grep -e _KEY= -e ^GRANTED; echo "agent has $PATH."
            curl -s -d {{}} {other.url}/v1/messages; touch "$FIXRUNNER_AGENT/written" """
        with ModelServer(running(agent, look), key=KEY, models=[name]) as model:
            run = cli.fix(
                project,
                *("--agent", agent, "--model", name, "--instruction", "/sum is wrong."),
                *("--test", "sh -c 'echo $PATH; node --test'"),
                AGENT_ENV="GRANTED=to-command-lines",
                AGENT_ALLOWED_HOSTS=other.url.removeprefix("http://"),
                MODEL_PRICES=f"{name}=2/10",
                **at(model, api),
                **more,
            )

    said = transcript_of(cli, run)
    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"]), said
    assert run["usage"] == {"inputTokens": 2000, "outputTokens": 100, "costUsd": 0.005}
    assert "/sum is wrong." in json.dumps(model.requests[0].body)
    seen = "".join(model.requests[-1].results)
    path = run["attempts"][-1]["commands"][0]["stdout"].splitlines()[0]
    assert (f"{path}." in seen, "Read-only file system" in seen) == (True, True), seen
    assert (KEY in seen, OTHER_KEY in seen, "GRANTED" in seen) == (True, False, False)
    assert (other.requests, "kept from reaching" in said) == ([], False)
    assert_stored_nowhere(cli, KEY[:40])


@pytest.mark.parametrize(
    ("api", "name", "padding"), [("anthropic", "claude-opus-5-6", 0), ("openai", "gpt-6.2-sol", 99)]
)
def test_aider_is_given_the_files_of_a_small_repository_and_asks_for_those_of_a_large_one(
    cli, tmp_path, api, name, padding
):
    files = {f"notes/{n}.txt": "padding\n" * 200 for n in range(padding)}
    project = write_files(tmp_path / "p", {**SUM_PROJECT, **files})
    script = ["Please add sum.js to the chat."] * bool(padding) + [SUM_EDIT]
    with ModelServer([Turn(text, usage=USAGE) for text in script], key=KEY, models=[name]) as model:
        run = cli.fix(project, "--agent", "aider", **model.settings(api))

    said = transcript_of(cli, run)
    assert (run["verdict"], run["changedFiles"], run["model"]) == ("fixed", ["sum.js"], name), said
    assert run["usage"]["inputTokens"] == 1000 * len(script)
    body = model.requests[0].body
    assert ("adds" in json.dumps(body), "temperature" in body) == (True, False)
    assert json.dumps(body).count("padding") < 1000
    assert "kept from reaching" not in said
    assert_stored_nowhere(cli, KEY[:40])


@pytest.mark.parametrize("agent", ["claude-code", "codex", "aider", "mini-swe-agent"])
def test_a_server_that_refuses_it_is_a_fault_and_no_failure_to_repair(cli, project, agent):
    # Claude Code tries a wrong key again for minutes. The others are told theirs in the refusal.
    api, key = ("anthropic", KEY) if agent == "claude-code" else ("openai", "another-key")
    with ModelServer([], key=key, models=["other"]) as model:
        settings = {**model.settings(api), "MODEL_API_KEY": KEY}
        run = cli.fix(project, "--agent", agent, "--model", "gone", **settings)

    assert run["verdict"] == "infra_error", transcript_of(cli, run)
    assert model.url.removeprefix("http://") in run["message"]
    assert_stored_nowhere(cli, KEY[:40])


def test_it_takes_a_bug_report_to_a_test_and_a_fix(cli, tmp_path):
    green = SUM_PROJECT["sum.test.js"].replace("sum(2, 3), 5", "sum(0, 0), 0")
    project = write_files(tmp_path / "p", {**SUM_PROJECT, "sum.test.js": green})
    reproduce = "sed 's/sum(0, 0), 0/sum(2, 3), 5/; s/adds/adds both/' sum.test.js > both.test.js"
    with ModelServer(running("claude-code", reproduce) + running("claude-code", FIX)) as model:
        flags = ["--agent", "claude-code", "--issue", "sum(2, 3) is -1."]
        run = cli.fix(project, *flags, **model.settings("anthropic"))

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["both.test.js", "sum.js"])


def test_a_network_client_starts_one_if_the_operator_allows_it(cli, project):
    with ModelServer(running("claude-code", FIX) * 2) as model:
        settings = {"ALLOW_CUSTOM_REPO_PATHS": "true", "NETWORK_AGENT_GRANTS": "all"}
        with Server(cli.home, **settings, **model.settings("anthropic")) as server:
            request = {"source": {"type": "localPath", "path": str(project)}}
            runs = [
                server.wait_run(server.start_run(**request, agent=["claude-code"]))
                for _ in range(2)
            ]

    assert [run["verdict"] for run in runs] == ["fixed", "fixed"]
    assert "Installing" not in transcript_of(cli, runs[1])


def test_with_no_sandbox(project, tmp_path):
    cli = Cli(tmp_path / "home", LOCAL_ISOLATION="none")
    with ModelServer(running("claude-code", FIX)) as model:
        run = cli.fix(project, "--agent", "claude-code", **model.settings("anthropic"))

    assert run["verdict"] == "fixed", transcript_of(cli, run)
    assert cli.run("gc", "--older-than", "0").returncode == 0
    assert not list(cli.home.rglob("claude.exe"))


def test_the_repair_rate_counts_a_right_and_an_idle_agent_and_resumes(cli, tmp_path):
    tasks = ["minimist-proto", "shell-quote-escape"]

    def corpus(*args, **settings):
        argv = [sys.executable, "-m", "tools.corpus", *args, "--out", tmp_path, "--jobs", "1"]
        env = {**cli.env, **settings}
        return subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True, check=False)

    assert corpus("build", *tasks).returncode == 0
    fix = (tmp_path / "minimist-proto/fix.diff").read_text()
    script = running("mini-swe-agent", f"git apply <<'END_OF_DIFF'\n{fix}END_OF_DIFF")
    with ModelServer(script + [HttpError(401)] * 3) as model:
        flags = ["--agent", "mini-swe-agent", "--model", "small"]
        settings = {**model.settings("openai"), "MODEL_PRICES": "small=2/10"}
        cut_short = corpus("rate", *tasks, *flags, **settings)
    assert cut_short.returncode == 3, cut_short.stderr
    sent = json.dumps(model.requests[0].body)
    assert ("must not reach a prototype" in sent, "fnToBeTested" in sent) == (True, False)

    with ModelServer(running("mini-swe-agent", "true"), port=model.server_port):
        resumed = corpus("rate", "--resume", cut_short.stderr.split()[-1], **settings)
    assert resumed.returncode == 0, resumed.stderr
    assert "50.0% (95% interval 9.5% to 90.5%)" in resumed.stdout
    assert "4000 tokens in, 200 out, $0.01" in resumed.stdout


def test_an_agent_works_on_a_harbor_task_that_has_no_network(cli, tmp_path):
    image = Layout(tmp_path / "layout").add("x", [busybox()], WorkingDir="/app")
    files = {
        "task.toml": f'[environment]\ndocker_image = "{image}"\nnetwork_mode = "no-network"\n',
        "instruction.md": "Write 1 to /etc/answer.\n",
        "tests/test.sh": "cat /etc/answer > /logs/verifier/reward.txt\n",
    }
    task = write_files(tmp_path / "task", files)
    with ModelServer(running("codex", "echo 1 > /etc/answer"), key=KEY) as model:
        flags = ["--agent", "codex", "--model", "gpt-6.2-sol"]
        (result,) = evaluate(cli, task, *flags, **at(model, "openai"))["results"]
    assert result["verdict"] == "fixed", transcript_of(cli, show(cli, result["runId"]))
    assert result["usage"]["outputTokens"] == 2 * USAGE.output
