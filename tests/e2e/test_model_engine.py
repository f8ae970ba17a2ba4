"""The model engine's repairs, driven by a scripted model."""

import itertools
import json
import re
import threading

import pytest
from harness import SUM_FIX, SUM_PROJECT, Server, phases, wait_for, write_files
from repairing import each_provider, repair
from traces import assert_stored_nowhere

from tests.fakes.model_server import KEY, Call, HttpError, ModelServer, Turn, Usage


def call(name, **arguments):
    return Turn(calls=[Call(name, arguments)])


def edit_sum(old, new):
    return call("edit", path="sum.js", old=old, new=new)


FIX = edit_sum("a - b", "a + b")


@each_provider
def test_right_first_time(cli, project, provider):
    script = [
        call("read", path="sum.js"),
        FIX,
        call("bash", command="npm test && git status --short"),
        Turn("It subtracted.", usage=Usage(input=5000, output=7)),
    ]
    run, requests = repair(cli, project, script, "--instruction", "Mind zero.", provider=provider)

    assert (run["verdict"], run["engine"], run["model"]) == ("fixed", "model", "scripted")
    assert run["changedFiles"] == ["sum.js"]
    assert run["attempts"][1]["patch"]["summary"] == "It subtracted."
    assert run["usage"]["inputTokens"] > 5000
    assert run["usage"]["costUsd"] is None
    task = requests[0].last_text
    for part in ("Mind zero.", "npm test", "FAILED sum.test.js > adds", "-1 !== 5", "a - b"):
        assert part in task
    assert "Protected:\npackage.json\nsum.test.js\n" in task
    assert requests[1].results == [SUM_PROJECT["sum.js"]]
    assert requests[3].results[0].endswith(" M sum.js\n[The command exited with code 0.]")


@each_provider
def test_right_after_feedback_in_the_same_conversation_and_workspace(cli, project, provider):
    script = [edit_sum("a - b", "5"), "Five it is.", edit_sum("5", "a + b"), "It subtracted."]
    run, requests = repair(cli, project, script, provider=provider)

    assert run["verdict"] == "fixed"
    assert phases(run)[-2:] == [("after_patch", "failed"), ("after_patch", "passed")]
    assert "-module.exports = (a, b) => a - b;\n+module.exports = (a, b) => a + b;" in run["diff"]
    assert "FAILED sum.test.js > keeps zero\nIt passed before" in requests[2].last_text
    assert "5 !== 2" in requests[2].last_text
    assert "--target" not in requests[2].last_text
    assert "Five it is." in json.dumps(requests[2].body)


@each_provider
def test_a_model_that_edits_the_tests_is_told_and_fails(cli, project, provider):
    script = [call("edit", path="sum.test.js", old="5", new="-1"), "They pass.", "No, really."]
    run, requests = repair(cli, project, script, provider=provider)

    assert (run["verdict"], run["exitCode"], run["diff"]) == ("tampered", 1, None)
    assert "protected" in requests[1].results[0]
    assert 'thrown away before the test: "sum.test.js"' in requests[2].last_text


def test_a_model_that_rigs_its_own_workspace_gains_nothing(cli, project):
    rig = "require('node:assert').strictEqual = () => {};"
    script = [call("bash", command=f'echo "{rig}" >> sum.js; npm test'), "They pass.", "Done."]
    run, requests = repair(cli, project, script)

    assert "exited with code 0" in requests[1].results[0]
    assert run["verdict"] == "tampered"
    assert "disables assertions" in requests[2].last_text


@each_provider
@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"MODEL_MAX_TURNS": "3"}, 3),
        ({"MODEL_MAX_TOKENS": "9000"}, 2),
        ({"MODEL_MAX_COST_USD": "0.02", "MODEL_INPUT_PRICE": "1", "MODEL_OUTPUT_PRICE": "10"}, 4),
    ],
)
def test_out_of_budget(cli, project, provider, settings, calls):
    turn = Turn(calls=[Call("read", {"path": "sum.js"})], usage=Usage(input=5000, output=100))
    run, requests = repair(cli, project, itertools.repeat(turn), provider=provider, **settings)

    assert (run["verdict"], run["exitCode"], len(requests)) == ("no_patch", 1, calls)
    assert next(iter(settings)) in run["message"]
    assert run["usage"]["inputTokens"] == 5000 * calls
    if "MODEL_INPUT_PRICE" in settings:
        assert run["usage"]["costUsd"] == pytest.approx(0.024)


def test_a_command_ends_with_the_time_budget_and_the_edits_so_far_are_judged(cli, project):
    script = [FIX, call("bash", command="sleep 600"), "never asked"]
    run, requests = repair(cli, project, script, MODEL_MAX_SECONDS="4")

    assert run["verdict"] == "fixed"
    assert len(requests) < 3
    assert any("MODEL_MAX_SECONDS" in warning for warning in run["warnings"])


def test_bad_calls_come_back_as_feedback(cli, tmp_path):
    project = write_files(tmp_path / "p", {**SUM_PROJECT, "lib/x.js": "1\n1\n", "b.bin": b"\0"})
    (project / "link.js").symlink_to("sum.js")
    mistakes = [
        (Call("grep", {}), "there is no tool"),
        (Call("read", {}), "`path` is needed"),
        (Call("read", {"path": 3}), "`path` is needed"),
        (Call("read", "[1]"), "not one whole JSON object"),
        (Call("read", {"path": "nope.js"}), "there is no file"),
        (Call("read", {"path": "../secret"}), "outside the tree"),
        (Call("read", {"path": "/etc/passwd"}), "is absolute"),
        (Call("read", {"path": "lib"}), "is a folder"),
        (Call("read", {"path": "b.bin"}), "is not text"),
        (Call("read", {"path": "sum.js", "line": 9}), "has only 1 line"),
        (Call("write", {"path": "lib", "content": ""}), "is a folder"),
        (Call("write", {"path": "link.js", "content": ""}), "is a symlink"),
        (Call("write", {"path": "sum.js/x", "content": ""}), "is not a folder"),
        (Call("write", {"path": ".git/config", "content": ""}), "no part of a fix"),
        (Call("edit", {"path": "sum.js", "old": "absent", "new": ""}), "is not in"),
        (Call("edit", {"path": "lib/x.js", "old": "1", "new": "2"}), "2 times"),
        (Call("edit", {"path": "sum.js", "old": "", "new": "2"}), "is empty"),
        (Call("bash", {"command": "a\0b"}), "NUL"),
        (Call("bash", {"command": "exit 7"}), "code 7"),
    ]
    script = [Turn(calls=[mistake for mistake, _ in mistakes]), FIX, "Done."]
    run, requests = repair(cli, project, script)

    for (_, expected), result in zip(mistakes, requests[1].results, strict=True):
        assert expected in result
    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"])


def test_edits_keep_line_ends_and_modes_and_take_the_workspaces_own_paths(cli, tmp_path):
    source = "// sum\r\nmodule.exports = (a, b) => a - b;\r\n"
    project = write_files(tmp_path / "p", {**SUM_PROJECT, "sum.js": source})
    (project / "sum.js").chmod(0o755)

    def edit(request):
        root = request.results[0].splitlines()[0]
        return call("edit", path=f"{root}/./sum.js", old="a - b;\n", new="a + b;\n// ok\n")

    run, _ = repair(cli, project, [call("bash", command="pwd"), edit, "Done."])

    assert run["verdict"] == "fixed"
    assert "+module.exports = (a, b) => a + b;\r\n+// ok\r\n" in run["diff"]
    assert "new mode" not in run["diff"]


def test_a_diff_in_plain_text_is_taken_and_a_bad_one_sent_back(cli, project):
    script = [f"```diff\n{SUM_FIX.replace('a - b', 'a * b')}```", f"Here:\n```diff\n{SUM_FIX}```"]
    run, requests = repair(cli, project, script)

    assert "Your diff was not applied" in requests[1].last_text
    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"])


def test_a_diff_that_only_quotes_the_edits_is_not_applied_again(cli, project):
    quoted = "--- a/sum.js\n+++ b/sum.js\n@@ -1,0 +2 @@\n+// twice\n"
    run, _ = repair(cli, project, [edit_sum("a - b;\n", "a + b;\n// twice\n"), quoted])

    assert (run["verdict"], run["diff"].count("// twice")) == ("fixed", 1)


def test_a_model_that_gives_up_is_quoted(cli, project):
    run, _ = repair(cli, project, ["I cannot see the fault."])

    assert (run["verdict"], run["exitCode"]) == ("no_patch", 1)
    assert "I cannot see the fault." in run["message"]


@each_provider
def test_output_is_clipped_and_a_long_conversation_trimmed(cli, project, provider):
    flood = call("bash", command="echo first; seq 1000000; echo last")
    script = [*[flood] * 12, FIX, "Done."]
    run, requests = repair(cli, project, script, provider=provider, MODEL_CONTEXT_TOKENS="8000")

    assert run["verdict"] == "fixed"
    for request in requests[1:13]:
        assert request.results[0].startswith("first\n")
        assert "\nlast\n" in request.results[0]
        assert "FAILED sum.test.js > adds" in json.dumps(request.body)
    # The scripted server counts a token for every four bytes.
    assert max(len(json.dumps(request.body)) for request in requests) / 4 < 8000


def test_a_prompt_that_the_server_finds_too_long_is_trimmed_and_sent_again(cli, project):
    too_long = HttpError(400, "maximum context length is 4096", code="context_length_exceeded")
    script = [*[call("bash", command="seq 3000")] * 3, too_long, FIX, "Done."]
    run, requests = repair(cli, project, script)

    assert run["verdict"] == "fixed"
    assert len(json.dumps(requests[4].body)) < len(json.dumps(requests[3].body)) * 0.7

    run, _ = repair(cli, project, itertools.repeat(too_long))
    assert run["verdict"] == "infra_error"
    assert "MODEL_CONTEXT_TOKENS" in run["message"]


def test_with_no_model_the_message_says_what_to_set(cli, project):
    run = cli.fix(project)
    assert (run["verdict"], run["engine"]) == ("no_patch", "none")
    assert "ANTHROPIC_API_KEY" in run["message"]

    for flags in (["--engine", "model"], ["--model", "any"]):
        refused = cli.run("fix", project, *flags)
        assert refused.returncode == 2
        assert "MODEL_BASE_URL" in refused.stderr


def test_the_key_is_nowhere_but_in_the_requests(cli, tmp_path, sandbox):
    leaky = SUM_PROJECT["sum.test.js"] + "console.log(process.env);\n"
    project = write_files(tmp_path / "p", {**SUM_PROJECT, "sum.test.js": leaky})
    script = [call("bash", command="env; cat /proc/*/environ"), FIX, f"Your key is {KEY}."]
    run, requests = repair(cli, project, script, LOG_LEVEL="debug")

    assert run["verdict"] == "fixed"
    assert "PATH=" in requests[1].results[0]
    assert KEY not in requests[1].results[0] + json.dumps(run)
    assert_stored_nowhere(cli, KEY)


def test_the_transcript_is_streamed_as_it_happens_and_exported(tmp_path, project):
    gate = threading.Event()
    fix = Turn("Adding.", FIX.calls, thinking="Hm.", usage=Usage(3000, 20, cache_read=1000))
    script = [fix, Turn("Done.", gate=gate, usage=Usage(3100, 5))]
    with (
        ModelServer(script) as model,
        Server(
            tmp_path / "home", ALLOW_CUSTOM_REPO_PATHS="1", **model.settings("openai")
        ) as server,
    ):
        config = server.request("GET", "/api/config").json()
        assert config["model"] == {"configured": True, "provider": "openai", "name": "scripted"}
        run_id = server.start_run(source={"type": "localPath", "path": str(project)}, model="other")
        wait_for(lambda: len(model.requests) == 2, "the second request")
        assert model.requests[0].body["model"] == "other"
        so_far = server.request("GET", f"/api/runs/{run_id}/trajectory").json()
        assert so_far["steps"][-1]["observation"]["results"][0]["content"] == "Wrote sum.js."
        gate.set()

        assert server.wait_run(run_id)["usage"]["inputTokens"] == 6100
        stream = server.request("GET", f"/api/runs/{run_id}/events").body.decode()
        trajectory = server.request("GET", f"/api/runs/{run_id}/trajectory").json()
        assert json.loads(server.cli.run("show", run_id, "--trajectory").stdout) == trajectory
        assert "Wrote sum.js." in server.cli.run("show", run_id, "--transcript").stdout

    events = [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: ")]
    kinds = [event["entry"]["kind"] for event in events if event["type"] == "transcript"]
    assert kinds == ["system", "user", "model", "tool_result", "model"]
    steps = trajectory["steps"]
    assert [(step["step_id"], step["source"]) for step in steps] == list(
        enumerate(["system", "user", "agent", "agent"], 1)
    )
    (tool_call,) = steps[2]["tool_calls"]
    assert tool_call["arguments"] == FIX.calls[0].arguments
    assert steps[2]["observation"]["results"][0]["source_call_id"] == tool_call["tool_call_id"]
    assert (steps[2]["reasoning_content"], steps[2]["metrics"]["cached_tokens"]) == ("Hm.", 1000)
    assert trajectory["final_metrics"]["total_prompt_tokens"] == 6100


def test_doctor_asks_the_model(cli):
    with ModelServer(["OK"]) as model:
        assert "scripted (openai) answers" in cli.run("doctor", **model.settings("openai")).stdout
        wrong = {**model.settings("openai"), "MODEL_API_KEY": "sk-wrong-key"}
        assert re.search(
            r"(?m)^warn\w* +model .*Set MODEL_API_KEY", cli.run("doctor", **wrong).stdout
        )
