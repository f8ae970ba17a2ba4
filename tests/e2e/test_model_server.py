"""The official SDKs read the scripted model server, so it is a faithful stand-in."""

import json
import subprocess
import sys

import anthropic
import openai
import pytest
from harness import ROOT

from tests.fakes.model_server import KEY, Call, HttpError, ModelServer, Thinking, Turn, Usage

TEXT = "Naïve sums subtract. Let me look… 🙂"
ARGUMENTS = [{"command": 'grep -n "a - b" sum.js'}, {}]
FULL_TURN = Turn(
    TEXT,
    [Call("bash", arguments) for arguments in ARGUMENTS],
    [Thinking("The sign is wrong."), Thinking(), Thinking(redacted=True)],
    Usage(100, 20, cache_read=30, cache_write=10),
)
ASK = {"role": "user", "content": "Fix it."}


class AnthropicSdk:
    errors = anthropic

    def __init__(self, url, key=KEY):
        self.client = anthropic.Anthropic(
            base_url=url, api_key=key, max_retries=0, _strict_response_validation=True
        )

    def ask(self, messages, stream=True, model="scripted"):
        request = {"model": model, "max_tokens": 100, "messages": messages}
        if not stream:
            return self.client.messages.create(**request)
        with self.client.messages.stream(**request) as events:
            return events.get_final_message()

    def go_on(self, reply):
        calls = [block.id for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": id, "content": "ok"} for id in calls]
        said = [block.to_dict(exclude_none=True) for block in reply.content]
        return [ASK, {"role": "assistant", "content": said}, {"role": "user", "content": results}]

    def forget_reasoning(self, messages):
        del messages[1]["content"][1]


class OpenAiSdk:
    errors = openai

    def __init__(self, url, key=KEY):
        self.client = openai.OpenAI(
            base_url=f"{url}/v1", api_key=key, max_retries=0, _strict_response_validation=True
        )

    def ask(self, messages, stream=True, model="scripted"):
        request = {"model": model, "messages": messages}
        if not stream:
            return self.client.chat.completions.create(**request)
        counted = {"include_usage": True}
        with self.client.chat.completions.stream(**request, stream_options=counted) as events:
            return events.get_final_completion()

    def go_on(self, reply):
        said = reply.choices[0].message
        results = [{"role": "tool", "tool_call_id": c.id, "content": "ok"} for c in said.tool_calls]
        return [ASK, said.to_dict(), *results]

    def forget_reasoning(self, messages):
        del messages[1]["reasoning_content"]


class ResponsesSdk(OpenAiSdk):
    def ask(self, messages, stream=True, model="scripted"):
        request = {"model": model, "input": messages, "store": False}
        if not stream:
            return self.client.responses.create(**request)
        with self.client.responses.stream(**request) as events:
            return events.get_final_response()

    def go_on(self, reply):
        calls = [item.call_id for item in reply.output if item.type == "function_call"]
        results = [{"type": "function_call_output", "call_id": id, "output": "ok"} for id in calls]
        return [ASK, *(item.to_dict(warnings=False) for item in reply.output), *results]

    def forget_reasoning(self, messages):
        del messages[1:4]


each_sdk = pytest.mark.parametrize("sdk", [AnthropicSdk, OpenAiSdk, ResponsesSdk])
each_form = pytest.mark.parametrize("stream", [True, False])


@each_form
def test_anthropic_sdk_reads_a_whole_turn(stream):
    with ModelServer([FULL_TURN]) as server:
        reply = AnthropicSdk(server.url).ask([ASK], stream)
    thought, empty, redacted, text, *calls = reply.content
    assert (thought.thinking, empty.thinking) == ("The sign is wrong.", "")
    assert thought.signature and empty.signature and redacted.data
    assert (text.text, [call.input for call in calls]) == (TEXT, ARGUMENTS)
    assert reply.stop_reason == "tool_use"
    assert reply.usage.to_dict(exclude_none=True) == {
        "input_tokens": 60,
        "output_tokens": 20,
        "cache_read_input_tokens": 30,
        "cache_creation_input_tokens": 10,
    }


@each_form
def test_openai_sdk_reads_a_whole_turn(stream):
    with ModelServer([FULL_TURN]) as server:
        reply = OpenAiSdk(server.url).ask([ASK], stream)
    said = reply.choices[0].message
    assert (said.content, said.reasoning_content) == (TEXT, "The sign is wrong.")
    assert [json.loads(call.function.arguments) for call in said.tool_calls] == ARGUMENTS
    assert reply.choices[0].finish_reason == "tool_calls"
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (100, 20)
    assert reply.usage.prompt_tokens_details.cached_tokens == 30


@each_form
def test_openai_sdk_reads_a_whole_response(stream):
    with ModelServer([FULL_TURN]) as server:
        reply = ResponsesSdk(server.url).ask([ASK], stream)
    thought, empty, _, _, *calls = reply.output
    assert (thought.summary[0].text, empty.summary) == ("The sign is wrong.", [])
    assert thought.encrypted_content and empty.encrypted_content
    assert (reply.output_text, [json.loads(call.arguments) for call in calls]) == (TEXT, ARGUMENTS)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (100, 20)
    assert reply.usage.input_tokens_details.cached_tokens == 30


@each_sdk
def test_takes_a_faithful_replay_and_no_other(sdk):
    with ModelServer([FULL_TURN, "Done."]) as server:
        client = sdk(server.url)
        reply = client.ask([ASK])
        forgetful = client.go_on(reply)
        client.forget_reasoning(forgetful)
        unanswered = [*client.go_on(reply)[:-1], ASK]
        for wrong in (forgetful, unanswered, [{"role": "robot", "content": "Hi."}]):
            with pytest.raises(sdk.errors.BadRequestError):
                client.ask(wrong)
            assert server.requests[-1].refusal
        assert "Done." in client.ask(client.go_on(reply)).to_json(warnings=False)
    assert server.requests[-1].results == ["ok", "ok"]


@each_sdk
def test_faults_are_the_sdks_own_errors(sdk):
    script = [HttpError(429, headers={"retry-after": "7"}), Turn(TEXT, error="overloaded_error")]
    with ModelServer(script, models=["scripted"]) as server:
        with pytest.raises(sdk.errors.AuthenticationError):
            sdk(server.url, "wrong").ask([ASK])
        with pytest.raises(sdk.errors.NotFoundError):
            sdk(server.url).ask([ASK], model="other")
        with pytest.raises(sdk.errors.RateLimitError) as limited:
            sdk(server.url).ask([ASK])
        assert limited.value.response.headers["retry-after"] == "7"
        with pytest.raises(sdk.errors.APIError, match="scripted failure"):
            sdk(server.url).ask([ASK])


def test_runs_as_a_program(tmp_path):
    script = tmp_path / "script.json"
    script.write_text(json.dumps([{"calls": [{"name": "bash", "arguments": ARGUMENTS[0]}]}]))
    command = [sys.executable, "-m", "tests.fakes.model_server", script, "--repeat"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as program:
        try:
            client = AnthropicSdk(program.stdout.readline().strip())
            assert [client.ask([ASK]).content[0].input for _ in range(2)] == [ARGUMENTS[0]] * 2
        finally:
            program.terminate()
