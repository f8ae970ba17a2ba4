"""A stand-in for OpenAI's Chat Completions API, as strict as the servers that copy it."""

import json
import re
import secrets
import time
from collections.abc import Iterator

from tests.fakes import model_api as shared
from tests.fakes.model_api import Refusal, require
from tests.fakes.model_script import Json, Request, Turn

FINISH_REASONS = {"stop": "stop", "tools": "tool_calls", "length": "length"}
DONE = "data: [DONE]\n\n"


def chunk(delta: Json, finish_reason: str | None = None) -> Json:
    """The least of an event, for Raw."""
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def is_reasoning(body: Json) -> bool:
    """Of a recent model of OpenAI's own. The newest reason unless they are told not to."""
    default = "medium" if re.match(r"gpt-(5\.[6-9]|[6-9])", body["model"]) else "none"
    is_recent = re.match(r"gpt-(5\.[4-9]|[6-9])", body["model"])
    return bool(is_recent) and body.get("reasoning_effort", default) != "none"


class OpenAiApi(shared.Api):
    name = "openai"

    def __init__(self) -> None:
        self.reasoning_by_call: dict[str, str] = {}

    def check_access(self, request: Request, key: str | None, models: list[str] | None) -> None:
        if key is not None and request.bearer != key:
            # In full, as a careless server would.
            raise Refusal(f"Incorrect API key provided: {request.bearer}.", 401, "invalid_api_key")
        if models is not None and request.body["model"] not in models:
            message = f"The model `{request.body['model']}` does not exist."
            raise Refusal(message, 404, "model_not_found")

    def check_body(self, request: Request) -> None:
        body = request.body
        require(
            "max_tokens" not in body or not re.match(r"gpt-[5-9]|o\d", body["model"]),
            "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        )
        if body.get("tools") and is_reasoning(body):
            raise Refusal(
                f"Function tools with reasoning_effort are not supported for {body['model']} in "
                "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'."
            )
        require(body.get("stream") or "stream_options" not in body, "an option needs 'stream'")
        require(body["messages"] and body.get("tools") != [], "an array is empty")
        for tool in body.get("tools") or []:
            require(tool["type"] == "function" and tool["function"]["name"], "tools: no function")
        unanswered: list[str] = []
        for message in body["messages"]:
            role, calls = message["role"], message.get("tool_calls")
            require(role in ("system", "developer", "user", "assistant", "tool"), "unknown role")
            require(calls or message.get("content") is not None, "content: expected a string")
            if role == "tool":
                require(message["tool_call_id"] in unanswered, "a 'tool' message answers no call")
                unanswered.remove(message["tool_call_id"])
                continue
            require(not unanswered, f"no 'tool' message answers {unanswered}")
            if role == "assistant":
                require(calls or message["content"], "an assistant needs content or tool_calls")
                require(calls != [], "tool_calls: the array is empty")
                unanswered = [self.check_call(call, message) for call in calls or []]
                require(len(set(unanswered)) == len(unanswered), "tool call ids must be unique")
        require(not unanswered, f"no 'tool' message answers {unanswered}")

    def check_call(self, call: Json, message: Json) -> str:
        function = call["function"]
        require(call["id"] and call["type"] == "function" and function["name"], "a bad tool call")
        require(isinstance(json.loads(function["arguments"]), dict), "arguments: not an object")
        if call["id"] in self.reasoning_by_call:
            kept = message.get("reasoning_content") == self.reasoning_by_call[call["id"]]
            require(kept, "The `reasoning_content` must be passed back to the API.")
        return str(call["id"])

    def message(self, turn: Turn) -> Json:
        message: Json = {"role": "assistant", "content": turn.text or None, "refusal": None}
        calls: list[Json] = [
            {
                "id": shared.call_id(call, "call_"),
                "type": "function",
                "function": {"name": call.name, "arguments": shared.arguments_text(call)},
            }
            for call in turn.calls
        ]
        if calls:
            message["tool_calls"] = calls
        if reasoning := "".join(thought.text for thought in shared.thoughts(turn)):
            message["reasoning_content"] = reasoning
            self.reasoning_by_call |= {call["id"]: reasoning for call in calls}
        return message

    def whole(self, turn: Turn, request: Request) -> Json:
        usage = shared.usage_of(turn, request)
        reason = FINISH_REASONS[shared.finish_of(turn)]
        return {
            "id": "chatcmpl-" + secrets.token_hex(12),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request.body["model"],
            "choices": [{"index": 0, "message": self.message(turn), "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "prompt_tokens_details": {
                    "cached_tokens": usage.cache_read,
                    "cache_write_tokens": usage.cache_write,
                },
            },
        }

    def events(self, turn: Turn, request: Request) -> Iterator[Json | str]:
        whole = self.whole(turn, request)
        message = whole["choices"][0]["message"]
        head = {**whole, "object": "chat.completion.chunk", "usage": None}
        yield head | chunk({"role": "assistant", "content": ""})
        for name in ("reasoning_content", "content"):
            for piece in shared.slices(message.get(name) or ""):
                yield head | chunk({name: piece})
        for index, call in enumerate(message.get("tool_calls", [])):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            yield head | chunk({"tool_calls": [opening]})
            for piece in shared.slices(call["function"]["arguments"]):
                fragment = {"index": index, "function": {"arguments": piece}}
                yield head | chunk({"tool_calls": [fragment]})
        yield head | chunk({}, whole["choices"][0]["finish_reason"])
        if request.body.get("stream_options", {}).get("include_usage"):
            yield head | {"choices": [], "usage": whole["usage"]}
        yield DONE

    def has_content(self, event: Json) -> bool:
        return any("role" not in choice["delta"] for choice in event["choices"])

    def frame(self, event: Json) -> str:
        return f"data: {json.dumps(event, ensure_ascii=False)}\n\n"

    def error(self, kind: str, message: str, code: str | None = None) -> Json:
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def error_kind(self, status: int) -> str:
        return "server_error" if status >= 500 else "invalid_request_error"
