"""The faults and oddities of real model servers, through the real programs."""

import itertools
import json
import signal
import threading
import time

import pytest
import repairing
from harness import free_port, wait_for
from repairing import each_provider
from traces import assert_stored_nowhere

from tests.fakes.model_server import (
    DONE,
    KEY,
    Call,
    Hang,
    HttpError,
    ModelServer,
    Raw,
    Thinking,
    Turn,
    Usage,
    chunk,
)

EDIT = {"path": "sum.js", "old": "a - b", "new": "a + b"}
FIX = [Turn(calls=[Call("edit", EDIT)]), "The sign was wrong."]


@pytest.fixture
def repair(cli, project):
    def run(provider, script, *flags, **settings):
        return repairing.repair(cli, project, script, *flags, provider=provider, **settings)

    return run


def echo(word, **fields):
    """A whole call, as OpenAI's API gives it."""
    arguments = json.dumps({"command": f"echo {word}"})
    return {**fields, "type": "function", "function": {"name": "bash", "arguments": arguments}}


def calls_then(finish_reason, *calls):
    return Raw([*(chunk({"tool_calls": [call]}) for call in calls), chunk({}, finish_reason), DONE])


def first_lines(request):
    return [result.splitlines()[0] for result in request.results]


def transcript(cli, run):
    return cli.run("show", run["id"], "--transcript").stdout


@pytest.mark.parametrize(
    "reply",
    [
        calls_then("tool_calls", echo("one", id="a"), echo("two", id="b")),
        calls_then("stop", echo("one", id="a", index=0), echo("two", id="b", index=0)),
        calls_then("tool_calls", echo("one", index=0), echo("two", id="", index=1)),
        calls_then("stop", echo("one"), echo("two")),
    ],
    ids=["no index", "one index", "no id", "neither"],
)
def test_two_calls_both_run_however_they_are_numbered(repair, reply):
    run, requests = repair("openai", [reply, *FIX])
    assert first_lines(requests[1]) == ["one", "two"]
    assert run["verdict"] == "fixed"


def test_anthropic_calls_with_empty_ids_get_their_own(repair):
    calls = [Call("bash", {"command": f"echo {word}"}, id="") for word in ("one", "two")]
    _, requests = repair("anthropic", [Turn(calls=calls), *FIX])
    assert first_lines(requests[1]) == ["one", "two"]


def test_arguments_may_be_an_object_or_empty(repair):
    as_object = {"index": 0, "id": "a", "function": {"name": "edit", "arguments": EDIT}}
    empty = {"index": 1, "id": "b", "function": {"name": "read", "arguments": ""}}
    run, requests = repair("openai", [calls_then("tool_calls", as_object, empty), "Done."])
    assert run["verdict"] == "fixed"
    assert "`path` is needed" in requests[1].results[1]


@each_provider
def test_broken_arguments_are_sent_back_and_nothing_runs(repair, provider):
    whole = json.dumps(EDIT)
    broken = [Call("edit", whole[:-2]), Call("edit", whole * 2)]
    run, requests = repair(provider, [Turn(calls=broken), "Done."])
    assert ["JSON" in result for result in requests[1].results] == [True, True]
    assert (run["verdict"], run["changedFiles"]) == ("no_patch", [])


@each_provider
def test_a_call_that_the_reply_limit_cuts_writes_nothing(repair, provider):
    half = Call("write", '{"path": "sum.js", "content": "module.exports = (a, ')
    run, requests = repair(provider, [Turn(calls=[half], thinking="Hm.", finish="length"), "Done."])
    assert "cut off" in requests[1].results[0]
    assert (run["verdict"], run["changedFiles"]) == ("no_patch", [])
    assert "MODEL_REPLY_TOKENS" in json.dumps(run["warnings"])


@each_provider
def test_an_overload_or_a_cut_stream_is_retried_and_no_text_is_doubled(repair, cli, provider):
    text = "Flipping the operator now."
    script = [
        HttpError(529),
        Turn(text, error="overloaded_error"),
        Turn(text, [Call("edit", EDIT)]),
        Turn(text, cut="close"),
        Turn(text, cut="drop"),
        "Done.",
    ]
    run, requests = repair(provider, script)
    assert (run["verdict"], len(requests)) == ("fixed", len(script))
    assert json.dumps(requests[-1].body).count("Flipping") == 1
    shown = transcript(cli, run)
    assert (shown.count("Flipping"), shown.count("Retry ")) == (1, 4)


@each_provider
def test_a_short_retry_after_is_waited_for(repair, provider):
    times = []

    def limited(_):
        times.append(time.monotonic())
        return HttpError(429, headers={"Retry-After": "1"}) if len(times) == 1 else FIX[0]

    run, _ = repair(provider, [limited, limited, "Done."])
    assert run["verdict"] == "fixed"
    assert times[1] - times[0] >= 1


@each_provider
def test_a_spent_quota_is_not_waited_for(repair, provider):
    run, requests = repair(provider, [HttpError(429, headers={"Retry-After": "86400"}), *FIX])
    assert (run["verdict"], len(requests)) == ("infra_error", 1)
    assert "quota" in run["message"]


def test_thinking_blocks_go_back_unchanged_and_in_order(repair):
    thinking = [Thinking(), Thinking(redacted=True), Thinking("The sign is “wrong”.\n")]
    script = [Turn(calls=[Call("edit", EDIT)], thinking=thinking), "Done."]
    run, requests = repair("anthropic", script, MODEL_THINKING="high")
    assert run["verdict"] == "fixed"
    assert requests[0].body["output_config"] == {"effort": "high"}
    replayed = [block["type"] for block in requests[1].body["messages"][1]["content"]]
    assert replayed == ["thinking", "redacted_thinking", "thinking", "tool_use"]


def test_reasoning_content_goes_back(repair):
    script = [Turn(calls=[Call("edit", EDIT)], thinking="The sign is wrong."), "Done."]
    run, requests = repair("openai", script, MODEL_THINKING="low")
    assert run["verdict"] == "fixed"
    assert requests[0].body["reasoning_effort"] == "low"
    assert requests[1].body["messages"][2]["reasoning_content"] == "The sign is wrong."


def test_keep_alives_are_ignored(repair):
    noise = ":\n\n: PROCESSING\r\n\r\ndata:\n\n"
    events = calls_then("tool_calls", echo("one", id="a", index=0)).events
    noisy = Raw([part for event in events for part in (noise, event)])
    run, requests = repair("openai", [noisy, *FIX], MODEL_RETRIES="0")
    assert first_lines(requests[1]) == ["one"]
    assert run["verdict"] == "fixed"


@each_provider
@pytest.mark.parametrize(("counted", "warned"), [(4096, True), (9000, False)])
def test_a_server_that_drops_part_of_the_prompt_is_warned_of(repair, provider, counted, warned):
    script = [Turn(calls=[Call("edit", EDIT)], usage=Usage(counted, 10)), "Done."]
    run, _ = repair(provider, script, "--instruction", "Mind the sign of it. " * 1400)
    assert ("counted 4096 tokens" in json.dumps(run["warnings"])) == warned
    assert len(run["warnings"]) == warned


@each_provider
def test_an_api_that_stays_down_is_an_infra_error(repair, provider):
    script = itertools.chain(FIX[:1], itertools.repeat(HttpError(500)))
    run, requests = repair(provider, script, MODEL_RETRIES="1")
    assert (run["verdict"], run["exitCode"], len(requests)) == ("infra_error", 3, 3)
    assert "answered 500" in run["message"]


@each_provider
def test_plain_json_bad_bytes_and_an_empty_reply_keep_the_conversation_valid(repair, provider):
    wrong = Call("edit", {**EDIT, "new": "a * b"})
    script = [
        Turn(calls=[Call("bash", {"command": r"printf 'caf\351'"}), wrong], plain=True),
        Turn(),
        Turn("caf\udce9", [Call("edit", {**EDIT, "old": "a * b"})]),
        "Done.",
    ]
    run, requests = repair(provider, script)
    assert first_lines(requests[1])[0] == "caf\ufffd"
    assert run["verdict"] == "fixed"


def test_the_reply_limit_is_renamed_for_a_model_that_refuses_max_tokens(cli, project):
    with ModelServer(FIX, models=["gpt-5.5"]) as model:
        run = cli.fix(project, **model.settings("openai"), MODEL_REPLY_TOKENS="99")
    assert run["verdict"] == "fixed"
    assert [r.body.get("max_completion_tokens") for r in model.requests] == [None, 99, 99]


@each_provider
def test_a_wrong_setting_is_named(cli, project, provider):
    with ModelServer(FIX, models=["served"]) as model:
        for setting, value in [
            ("MODEL_API_KEY", "sk-mistyped-0123"),
            ("MODEL", "other"),
            ("MODEL_BASE_URL", f"{model.url}/elsewhere"),
            ("MODEL_BASE_URL", f"http://127.0.0.1:{free_port()}"),
        ]:
            settings = model.settings(provider) | {setting: value, "MODEL_RETRIES": "0"}
            run = cli.fix(project, **settings)
            assert (run["verdict"], run["exitCode"]) == ("infra_error", 3)
            assert f" {setting} " in run["message"]
            assert settings["MODEL_API_KEY"] not in json.dumps(run)


@each_provider
def test_a_key_that_the_server_echoes_is_stored_nowhere(repair, cli, provider):
    run, _ = repair(provider, [HttpError(500, f"sent {KEY}"), HttpError(400, f"sent {KEY}")])
    assert "sent ***" in run["message"]
    assert_stored_nowhere(cli, KEY)


@each_provider
@pytest.mark.parametrize(
    "stall",
    [
        Hang(),
        Turn("A reply that never ends.", gate=threading.Event()),
        HttpError(429, headers={"Retry-After": "119"}),
    ],
    ids=["before the reply", "in mid-stream", "during a backoff"],
)
def test_cancel_does_not_wait_for_the_model(cli, project, provider, stall):
    with (
        ModelServer([stall, *FIX]) as model,
        cli.start("fix", project, **model.settings(provider)) as command,
    ):
        wait_for(lambda: model.requests, "the first request")
        if isinstance(stall, HttpError):
            assert any("Retry 1" in line for line in command.stderr)
        command.send_signal(signal.SIGINT)
        assert command.wait(timeout=60) == 130
    assert len(model.requests) == 1
