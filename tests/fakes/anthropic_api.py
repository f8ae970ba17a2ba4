"""A stand-in for Anthropic's Messages API."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator

from tests.fakes import model_api as shared
from tests.fakes.model_api import Refusal, require
from tests.fakes.model_script import Json, Request, Turn

STOP_REASONS = {"stop": "end_turn", "tools": "tool_use", "length": "max_tokens"}
ERROR_KINDS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def blocks_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def thinking_in(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block["type"].endswith("thinking")]


def prefix_of(body: Json, messages: list[Json]) -> str:
    """What a thinking block after these messages is bound to."""

    def bare(blocks: list[Json]) -> list[Json]:
        kept = (block for block in blocks if not block.get("type", "").endswith("thinking"))
        return [block | {"cache_control": None} for block in kept]

    parts = [body.get("system") or [], body.get("tools", []), *(m["content"] for m in messages)]
    text = json.dumps([bare(blocks_of(part)) for part in parts], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def check_block(block: Json) -> None:
    if block["type"] == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    elif block["type"] == "tool_use":
        require(re.fullmatch(r"[\w-]+", block["id"]), "tool_use.id: does not match the pattern")
        require(block["name"], "tool_use.name: must not be empty")
        require(isinstance(block["input"], dict), "tool_use.input: must be a dictionary")
    elif block["type"] == "tool_result" and block.get("is_error"):
        require(block.get("content"), "tool_result: content cannot be empty if is_error is true")


class AnthropicApi(shared.Api):
    name = "anthropic"

    def __init__(self) -> None:
        # Each block, with its prefix.
        self.signed: list[tuple[Json, str]] = []
        self.thinking_by_call: dict[str, list[Json]] = {}

    def check_access(self, request: Request, key: str | None, models: list[str] | None) -> None:
        if key is not None and request.headers.get("x-api-key", request.bearer) != key:
            raise Refusal("invalid x-api-key", 401)
        require("anthropic-version" in request.headers, "anthropic-version: header is required")
        if models is not None and request.body["model"] not in models:
            raise Refusal(f"model: {request.body['model']}", 404)

    def check_body(self, request: Request) -> None:
        body = request.body
        require(body["model"] and body["max_tokens"] >= 1, "max_tokens: must be at least 1")
        require(body["messages"], "messages: at least one message is required")
        for tool in body.get("tools", []):
            require(tool["name"] and tool["input_schema"]["type"] == "object", "tools: bad schema")
        if body.get("thinking", {}).get("type") == "enabled":
            budget = body["thinking"]["budget_tokens"]
            require(1024 <= budget < body["max_tokens"], "thinking.budget_tokens: out of range")
        every = [*blocks_of(body.get("system") or []), *body.get("tools", [])]
        unanswered: list[str] = []
        for at, message in enumerate(body["messages"]):
            require(message["role"] in ("user", "assistant"), "messages: unexpected role")
            blocks = blocks_of(message["content"])
            require(blocks, "messages: all messages must have non-empty content")
            every += blocks
            for block in blocks:
                check_block(block)
            answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            first = [block.get("tool_use_id", "") for block in blocks[: len(unanswered)]]
            require(
                sorted(answers) == sorted(first) == sorted(unanswered),
                "each tool_use needs one tool_result, at the start of the next message",
            )
            unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(len(set(unanswered)) == len(unanswered), "tool_use ids must be unique")
            if message["role"] == "assistant":
                self.check_thinking(body, at, unanswered)
        require(body["messages"][-1]["role"] == "user", "the last message must be a user's")
        require(
            sum("cache_control" in block for block in every) <= 4, "over 4 cache_control blocks"
        )

    def check_thinking(self, body: Json, at: int, calls: list[str]) -> None:
        """A message has all its thinking, after the conversation that led to it, or none."""
        blocks = blocks_of(body["messages"][at]["content"])
        if not (thinking := thinking_in(blocks)):
            return
        require(blocks[-1]["type"] != "thinking", "the final block cannot be `thinking`")
        prefix = prefix_of(body, body["messages"][:at])
        require(
            all((block, prefix) in self.signed for block in thinking),
            "Invalid `signature` in `thinking` block. It is bound to a different conversation.",
        )
        for call in calls:
            given = self.thinking_by_call.get(call, thinking)
            require(thinking == given, "`thinking` blocks cannot be modified")

    def content(self, turn: Turn, request: Request) -> list[Json]:
        """A call's `input` is still text."""
        thinking: list[Json] = [
            {"type": "redacted_thinking", "data": secrets.token_urlsafe()}
            if thought.redacted
            else {
                "type": "thinking",
                "thinking": thought.text,
                "signature": secrets.token_urlsafe(),
            }
            for thought in shared.thoughts(turn)
        ]
        self.signed += [(block, prefix_of(request.body, request.messages)) for block in thinking]
        blocks = [*thinking, *blocks_of(turn.text or [])]
        for call in turn.calls:
            use = {"type": "tool_use", "id": shared.call_id(call, "toolu_"), "name": call.name}
            self.thinking_by_call[use["id"]] = thinking
            blocks.append({**use, "input": shared.arguments_text(call)})
        return blocks

    def envelope(self, turn: Turn, request: Request) -> Json:
        usage = shared.usage_of(turn, request)
        return {
            "id": "msg_" + secrets.token_hex(12),
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "stop_reason": STOP_REASONS[shared.finish_of(turn)],
            "stop_sequence": None,
            "usage": {
                "input_tokens": usage.input - usage.cache_read - usage.cache_write,
                "cache_creation_input_tokens": usage.cache_write,
                "cache_read_input_tokens": usage.cache_read,
                "output_tokens": usage.output,
            },
        }

    def whole(self, turn: Turn, request: Request) -> Json:
        content = [
            {**block, "input": json.loads(block["input"] or "{}")} if "input" in block else block
            for block in self.content(turn, request)
        ]
        return {**self.envelope(turn, request), "content": content}

    def events(self, turn: Turn, request: Request) -> Iterator[Json | str]:
        message = self.envelope(turn, request)
        usage = message["usage"]
        opening = {**message, "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, block in enumerate(self.content(turn, request)):
            start, deltas = split_block(block)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
            "usage": {"output_tokens": usage["output_tokens"]},
        }
        yield {"type": "message_stop"}

    def has_content(self, event: Json) -> bool:
        return event["type"] in ("content_block_delta", "message_delta")

    def frame(self, event: Json) -> str:
        return f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n"

    def error(self, kind: str, message: str, code: str | None = None) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message}}

    def error_kind(self, status: int) -> str:
        return ERROR_KINDS.get(status, "api_error" if status >= 500 else "invalid_request_error")


def split_block(block: Json) -> tuple[Json, list[Json]]:
    """A block as it starts, and the deltas that fill it."""

    def deltas(kind: str, name: str, text: str) -> list[Json]:
        return [{"type": kind, name: piece} for piece in shared.slices(text)]

    match block["type"]:
        case "text":
            return {**block, "text": ""}, deltas("text_delta", "text", block["text"])
        case "thinking":
            signature = {"type": "signature_delta", "signature": block["signature"]}
            thinking = deltas("thinking_delta", "thinking", block["thinking"])
            return {**block, "thinking": "", "signature": ""}, [*thinking, signature]
        case "tool_use":
            opening = {"type": "input_json_delta", "partial_json": ""}
            rest = deltas("input_json_delta", "partial_json", block["input"])
            return {**block, "input": {}}, [opening, *rest]
    return block, []
