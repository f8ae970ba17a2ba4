"""`fixrunner mcp`, with the official SDK's client and with raw lines."""

import asyncio
import json
import signal
import subprocess

import pytest
from harness import FIXRUNNER, SUM_PROJECT, make_diff, wait_for, write_files
from mcp import Client, StdioServerParameters

QUICK = {"install": "", "test": "node --test", "confirm": 0, "hunks": 0}
GREEN = {**SUM_PROJECT, "sum.js": "module.exports = (a, b) => a + b;\n"}


def talk(cli, mode, conversation):
    async def connect():
        server = StdioServerParameters(command=FIXRUNNER, args=["mcp"], env=cli.env)
        async with Client(server, mode=mode) as client:
            return await conversation(client)

    return asyncio.run(connect())


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


@pytest.mark.parametrize(
    ("mode", "revision", "code", "verdict", "advice"),
    [
        ("auto", "2026-07-28", "a - b", "regressed", "Do not delete"),
        ("legacy", "2025-11-25", "b + a", "unproven", "add a test"),
    ],
)
def test_an_agent_is_told_the_verdict_and_what_to_do(
    cli, tmp_path, mode, revision, code, verdict, advice
):
    patch = make_diff(GREEN, {"sum.js": f"module.exports = (a, b) => {code};\n"})
    arguments = {"source": str(write_files(tmp_path / "project", GREEN)), "patch": patch, **QUICK}
    steps = []

    async def note(_progress, _total, message):
        steps.append(message)

    async def conversation(client):
        assert client.protocol_version == revision
        assert [tool.name for tool in (await client.list_tools()).tools] == ["check"]
        # The client holds the result against the tool's output schema.
        return await client.call_tool("check", arguments, progress_callback=note)

    result = talk(cli, mode, conversation)
    found = result.structured_content
    assert (result.is_error, found["verdict"]) == (False, verdict)
    assert found["evidence"]["broken"] == (["sum.test.js > adds"] if code == "a - b" else [])
    assert advice in found["next"]
    assert verdict in result.content[0].text
    assert result.content[0].text.endswith(found["next"])
    assert ("-1 !== 5" in result.content[0].text) == (code == "a - b")
    assert any(step.startswith("✓ base") for step in steps)


def test_bad_arguments_are_errors_that_the_model_can_read(cli):
    causes = {
        "--no-such-folder": {"source": "--no-such-folder"},
        'no argument "apply"': {"apply": True},
        "hunks must be of type integer": {"hunks": "3"},
        "only must be of type array of strings": {"only": [1]},
        "--confirm": {"confirm": 99},
    }

    async def conversation(client):
        return [await client.call_tool("check", arguments) for arguments in causes.values()]

    for cause, result in zip(causes, talk(cli, "auto", conversation), strict=True):
        assert result.is_error
        assert cause in result.content[0].text


def test_each_line_gets_its_answer_and_the_end_of_input_ends_it(cli):
    future = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    lines = [
        request(1, "initialize", protocolVersion="2024-11-05"),
        request(2, "initialize", protocolVersion="1999-01-01"),
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n\n',
        "{oops\n",
        "[" * 100_000 + "]" * 100_000 + "\n",
        request(3, "resources/list"),
        request(4, "tools/call", name="fix"),
        request(5, "tools/list", _meta=future),
        request("last", "ping").strip(),
    ]
    result = cli.run("mcp", stdin="".join(lines))
    first, second, *errors, last = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, result.stderr) == (0, "")
    assert first["result"]["protocolVersion"] == "2024-11-05"
    assert second["result"]["protocolVersion"] == "2025-11-25"
    assert [(error["id"], error["error"]["code"]) for error in errors] == [
        (None, -32700),
        (None, -32600),
        (3, -32601),
        (4, -32602),
        (5, -32022),
    ]
    assert last == {"jsonrpc": "2.0", "id": "last", "result": {}}


def verdicts(cli):
    return [run["verdict"] for run in json.loads(cli.run("runs", "--json").stdout)["runs"]]


@pytest.mark.parametrize("how", ["cancel", "end of input", "signal"])
def test_a_call_that_is_given_up_cancels_its_run(cli, project, how):
    patch = make_diff(SUM_PROJECT, {"sum.js": "\n"})
    arguments = {"source": str(project), "patch": patch, **QUICK, "test": "sleep 600"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([FIXRUNNER, "mcp"], env=cli.env, **pipes) as server:
        meta = {"progressToken": 0}
        server.stdin.write(request(1, "tools/call", name="check", arguments=arguments, _meta=meta))
        while not json.loads(server.stdout.readline())["params"]["message"].startswith("Run "):
            pass
        if how == "cancel":
            notice = {"method": "notifications/cancelled", "params": {"requestId": 1}}
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **notice}) + "\n")
            wait_for(lambda: verdicts(cli) == ["cancelled"], "the run to end")
        elif how == "signal":
            server.send_signal(signal.SIGTERM)
            server.wait()
        rest, _ = server.communicate()
    assert server.returncode == (130 if how == "signal" else 0)
    assert [line for line in rest.splitlines() if "id" in json.loads(line)] == []
    assert verdicts(cli) == ["cancelled"]
