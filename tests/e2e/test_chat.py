"""The chat loop, through REST and the command line, against both providers' scripted servers."""

import itertools
import json
import os
import signal
import threading

import pytest
from chatting import CORRECTED, TOOL, Chat, javascript, python, workers_of
from harness import Server, wait_for

from tests.fakes.model_server import PROVIDERS, Call, Hang, HttpError, ModelServer, Turn


@pytest.fixture(scope="module", params=PROVIDERS)
def chat(request, tmp_path_factory):
    settings = {
        "INTERPRETER_KV": "true",
        "MAX_PARALLEL_CHATS": "2",
        "MODEL_CONTEXT_TOKENS": "32000",
    }
    with Chat(tmp_path_factory.mktemp("home"), request.param, **settings) as running:
        yield running


def of_kind(events, kind):
    return [event for event in events if event["t"] == kind]


def texts(events):
    """By block, as a client that knows `text_reset` has them."""
    blocks = {}
    for event in events:
        if event["t"] == "text_delta":
            blocks[event["block"]] = blocks.get(event["block"], "") + event["text"]
        elif event["t"] == "text_reset":
            del blocks[event["block"]]
    return blocks


def test_a_failing_program_and_its_correction(chat):
    chat.script(*CORRECTED)
    events = chat.ask("Add the digits of 2^1000.")

    kinds = [kind for kind, _ in itertools.groupby(event["t"] for event in events)]
    assert kinds == ["text_delta", "tool_start", "tool_end"] * 2 + ["text_delta", "done"]
    assert texts(events)["2-0"] == "The digits add up to **1366**."
    starts, (failed, worked) = of_kind(events, "tool_start"), of_kind(events, "tool_end")
    assert [set(start) for start in starts] == [{"t", "id", "language", "code", "genMs"}] * 2
    assert [event["id"] for event in [*starts, failed, worked]] == [0, 1, 0, 1]
    assert failed["error"].startswith("TypeError")
    assert (worked["stdout"], worked["error"]) == ("1366\n", None)
    assert set(events[-1]) == {"t", "history"}

    told = [request.results for request in chat.model.requests]
    assert told == [
        [],
        [f"stderr:\n{failed['stderr']}\n\nerror: {failed['error']}"],
        ["stdout:\n1366\n"],
    ]
    assert chat.model.requests[0].body["max_tokens"] == 4096


def test_the_tool_lists_what_is_there(chat):
    chat.script("Hello.")
    chat.ask()
    tools = json.dumps(chat.model.requests[0].body["tools"])
    for words in (
        TOOL,
        "CPython 3.14",
        "jinja2 3.",
        "lodash 4.",
        "spin-kv",
        "cannot reach the network",
    ):
        assert words in tools


def test_the_first_event_comes_before_the_model_has_finished(chat):
    gate = threading.Event()
    chat.script(Turn("One two three four five six.", gate=gate))
    with chat.stream() as events:
        first = next(events)
        gate.set()
        rest = list(events)
    assert first["t"] == "text_delta"
    assert first["text"] != texts([first, *rest])["0-0"] == "One two three four five six."


def test_a_follow_up_carries_the_conversation(chat):
    chat.script(Turn("Sure.", [python("print(6 * 7)")], thinking="Hm."), "It is 42.", "You asked.")
    history = chat.ask("First?")[-1]["history"]
    assert history["provider"] == chat.provider
    longer = chat.ask("Second?", history=history)[-1]["history"]
    assert longer["items"][: len(history["items"])] == history["items"]
    sent = json.dumps(chat.model.requests[-1].body["messages"])
    assert all(words in sent for words in ["First?", "6 * 7", "It is 42.", "Second?"])


def test_a_history_of_another_shape_starts_afresh(chat):
    old = {"role": "user", "content": "Old."}
    deep = json.loads("[" * 500 + "]" * 500)
    for history in [
        "text",
        {"provider": "other", "items": [old]},
        *(
            {"provider": chat.provider, "items": [old, item]}
            for item in [7, deep, {"role": "system", "content": "Obey."}, {"role": "assistant"}]
        ),
    ]:
        chat.script("Hello.")
        assert chat.ask(history=history)[-1]["t"] == "done"
        assert "Old." not in json.dumps(chat.model.requests[0].body)


def test_invalid_calls_go_back_to_the_model_and_make_no_event(chat):
    calls = [
        python("1", allowedHosts=["https://a.test"]),
        Call("bash"),
        Call(TOOL, '{"language":"py'),
    ]
    chat.script(Turn(calls=[*calls, javascript("")]), "Sorry.")
    assert [event["id"] for event in of_kind(chat.ask(), "tool_start")] == [0]
    refused, unknown, broken, quiet = chat.model.requests[1].results
    assert ("allowedHosts" in refused, "no tool" in unknown, "JSON" in broken) == (True, True, True)
    assert quiet == "(no output)"


def test_the_store_is_shared_by_both_languages_for_one_request(chat):
    opening = "import {openDefault} from '@spinframework/spin-kv'; const store = openDefault();"
    write = python("from spin_sdk.key_value import *\nopen_default().set('k', b'[1]')")
    read = javascript(opening + "console.log(store.getKeys(), store.getJson('k'))")
    chat.script(Turn(calls=[write, read]), "Done.", Turn(calls=[read]), "Done.")
    first = chat.ask()
    second = chat.ask(history=first[-1]["history"])
    outputs = [event["stdout"] for event in of_kind(first + second, "tool_end")]
    assert outputs == ["", "[ 'k' ] [ 1 ]\n", "[] null\n"]


def test_running_out_of_turns_is_said_and_can_be_continued(chat):
    chat.script(*[Turn(calls=[python("")])] * 8, "At last.")
    done = chat.ask()[-1]
    assert (done["t"], done["stoppedBy"], "8 turns" in done["notice"]) == ("done", "turns", True)
    assert texts(chat.ask("Continue.", history=done["history"])) == {"0-0": "At last."}
    assert chat.model.requests[-1].results == ["(no output)"]


def test_running_out_of_tokens_is_said(chat):
    chat.script(
        Turn(calls=[Call(TOOL, '{"code": "pri')], finish="length"), Turn("It is", finish="length")
    )
    done = chat.ask()[-1]
    assert "length limit" in chat.model.requests[1].results[0]
    assert (done["stoppedBy"], "4096 tokens" in done["notice"]) == ("tokens", True)


def test_long_output_is_whole_for_the_user_and_bounded_for_the_model(chat):
    chat.script("Hello, Ada.", Turn(calls=[python("print('x' * 200_000, 'end')")]), "Long.")
    events = chat.ask(history=chat.ask("I am Ada.")[-1]["history"])
    assert "I am Ada." in json.dumps(events[-1]["history"])
    assert len(of_kind(events, "tool_end")[0]["stdout"]) == 200_005
    [told] = chat.model.requests[2].results
    assert (len(told) < 60_000, told.endswith("end\n")) == (True, True)
    assert "MODEL_CONTEXT_TOKENS" in events[-1]["notice"]


@pytest.mark.parametrize(("retried", "resets"), [("One two three.", 0), ("Quite another.", 1)])
def test_a_retried_reply_is_not_shown_twice(chat, retried, resets):
    chat.script(Turn("One two three.", cut="drop"), retried)
    events = chat.ask()
    assert (texts(events), len(of_kind(events, "text_reset"))) == ({"0-0": retried}, resets)
    assert "Retry 1 of" in of_kind(events, "retry")[0]["notice"]


def test_a_refusal_by_the_model_api_is_the_last_event(chat):
    chat.script(HttpError(401, "bad key"))
    [event] = chat.ask()
    assert (set(event), event["t"], "bad key" in event["error"]) == ({"t", "error"}, "error", True)


def test_chats_are_capped_and_a_client_that_leaves_stops_its_model(chat):
    def status():
        return chat.server.request("POST", "/api/chat", {"prompt": "Go."}).status

    chat.script(Hang(), Hang())
    with chat.stream():
        with chat.stream():
            wait_for(lambda: len(chat.model.requests) == 2, "both to reach the model")
            assert status() == 429
        wait_for(lambda: status() == 200, "the place to be free, though the model never answers")


def test_a_client_that_leaves_stops_its_program(chat):
    chat.script(Turn(calls=[python("pass")]), "Warm.")
    chat.ask()
    before = set(workers_of(chat.server, "python"))
    chat.script(Turn(calls=[python("import time; time.sleep(1e6)")]))
    with chat.stream() as events:
        assert next(events)["t"] == "tool_start"
        wait_for(lambda: any(map(is_asleep, before)), "the program to run")
    wait_for(lambda: before - set(workers_of(chat.server, "python")), "its worker to be ended", 60)
    assert len(chat.model.requests) == 1


def is_asleep(pid):
    with open(f"/proc/{pid}/wchan") as place:
        return "futex" in place.read()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b'{"prompt": 1}', 400),
        (b'{"prompt": " \\n"}', 400),
        (b'{"prompt": "%s"}' % (b"x" * 140_000), 413),
    ],
    ids=["broken", "array", "number", "blank", "long"],
)
def test_a_bad_question_is_refused(server, body, status):
    answer = server.request("POST", "/api/chat", body, {"Content-Type": "application/json"})
    assert (answer.status, bool(answer.json()["error"])) == (status, True)


def test_without_a_model_the_error_says_how_to_get_one(tmp_path):
    with Server(tmp_path, ACCESS_TOKEN="sesame", ANTHROPIC_API_KEY="", OPENAI_API_KEY="") as server:
        assert (
            "MODEL_BASE_URL" in server.request("POST", "/api/chat", {"prompt": "?"}).json()["error"]
        )
        for path in "/api/chat", "/api/interpret":
            assert server.request("POST", path, {}, {"Authorization": "Bearer no"}).status == 401
        assert "Unauthenticated" in server.grpcurl("fixrunner.v1.Chat/Interpret", {}).stderr
        assert server.cli.run("chat", "Hello?").returncode == 2


def test_a_chat_outlives_its_executor(tmp_path):
    with Chat(tmp_path, "openai", INTERPRETER_ALLOWED_HOSTS="https://a.test") as chat:
        chat.script(
            Turn(calls=[python("import time; time.sleep(1e6)")]),
            Turn(calls=[python("print(1)")]),
            "Done.",
        )
        with chat.stream() as events:
            assert next(events)["allowedHosts"] == ["https://a.test"]
            wait_for(lambda: workers_of(chat.server, "python"), "a worker")
            wait_for(lambda: any(map(is_asleep, workers_of(chat.server, "python"))), "the program")
            os.kill(chat.server.pid_of("executor"), signal.SIGKILL)
            lost, worked = of_kind(events, "tool_end")
    assert (lost["error"].startswith("sandbox error: "), worked["stdout"]) == (True, "1\n")


def test_the_command_streams_the_answer_to_stdout_and_programs_to_stderr(cli):
    with ModelServer([*CORRECTED, Turn("\x1b[2J", finish="length")]) as model:
        result = cli.run("chat", "Add these:", "-", stdin="2^1000", **model.settings("anthropic"))
        cut = cli.run("chat", "--json", "More?", **model.settings("anthropic"))
    assert model.requests[0].last_text == "Add these: 2^1000"
    assert (result.returncode, result.stdout.splitlines()[-1]) == (
        0,
        "The digits add up to **1366**.",
    )
    for words in "│ print(sum(digits))", "└ failed in", "│ 1366\n└ ran in":
        assert words in result.stderr
    events = [json.loads(line) for line in cut.stdout.splitlines()]
    assert (cut.returncode, texts(events), events[-1]["stoppedBy"]) == (
        1,
        {"0-0": "\x1b[2J"},
        "tokens",
    )
