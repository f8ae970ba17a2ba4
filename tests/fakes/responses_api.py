"""A stand-in for OpenAI's Responses API. It stores nothing, so reasoning comes back encrypted."""

import json
import secrets
import time
from collections.abc import Iterator

from tests.fakes import model_api as shared
from tests.fakes.model_api import Refusal, require
from tests.fakes.model_script import Call, Json, Request, Turn
from tests.fakes.openai_api import OpenAiApi

ONLY_OF_CHAT = {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort"}
CALLS = ("function_call", "custom_tool_call")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def call_item(call: Call, request: Request) -> Json:
    """A custom tool takes free text in place of JSON."""
    item = {"call_id": shared.call_id(call, "call_"), "name": call.name, "status": "completed"}
    text = shared.arguments_text(call)
    tools = list(request.body.get("tools") or [])
    # Codex sends them as an item, in namespaces.
    for group in (group for item in request.messages for group in item.get("tools", [])):
        tools += group.get("tools", [group])
    if any((tool["type"], tool.get("name")) == ("custom", call.name) for tool in tools):
        return item | {"type": "custom_tool_call", "id": new_id("ctc"), "input": text}
    return item | {"type": "function_call", "id": new_id("fc"), "arguments": text}


def check_message(item: Json) -> None:
    role, content = item["role"], item["content"]
    require(role in ("system", "developer", "user", "assistant"), f"Invalid value: '{role}'.")
    require("tool_calls" not in item, "Unknown parameter: 'input.tool_calls'.")
    kinds = ("output_text", "refusal") if role == "assistant" else ("input_text", "input_image")
    for part in [] if isinstance(content, str) else content:
        require(part["type"] in kinds, f"Invalid value: '{part['type']}'.")


class ResponsesApi(OpenAiApi):
    name = "responses"

    def __init__(self) -> None:
        self.encrypted: set[str] = set()
        # By the id of the item that it led to.
        self.reasoning_before: dict[str, str] = {}

    def check_body(self, request: Request) -> None:
        body = request.body
        for name in ONLY_OF_CHAT & set(body):
            raise Refusal(f"Unsupported parameter: '{name}'.", code="unsupported_parameter")
        require(not body.get("previous_response_id"), "Previous response not found.")
        require((body.get("max_output_tokens") or 16) >= 16, "'max_output_tokens' is below 16.")
        require("include_usage" not in (body.get("stream_options") or {}), "Unknown parameter.")
        for tool in body.get("tools") or []:
            require(tool["type"] != "function" or tool.get("name"), "Missing 'tools.name'.")
        require(body["input"], "Missing required parameter: 'input'.")
        if not isinstance(body["input"], str):
            self.check_items(body["input"])
            self.check_reasoning(body["input"])

    def check_items(self, items: list[Json]) -> None:
        unanswered: list[str] = []
        for item in items:
            kind = item.get("type", "message")
            if kind == "message":
                check_message(item)
            elif kind in CALLS:
                require(item["call_id"] and item["name"], "Invalid 'call_id' or 'name': empty.")
                unanswered.append(item["call_id"])
            elif kind.removesuffix("_output") in CALLS:
                require(item["call_id"] in unanswered, "No tool call found for an output.")
                require(item["output"] is not None, "Missing required parameter: 'output'.")
                unanswered.remove(item["call_id"])
        require(not unanswered, f"No tool output found for function call {unanswered}.")

    def check_reasoning(self, items: list[Json]) -> None:
        ids = {item.get("id") for item in items}
        for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
            needed = self.reasoning_before.get(item.get("id") or "")
            require(
                needed is None or needed in ids,
                f"Item '{item.get('id')}' was provided without its required 'reasoning' item.",
            )
            if item.get("type") != "reasoning":
                continue
            if not item.get("encrypted_content"):
                raise Refusal(f"Item with id '{item.get('id')}' not found.", 404)
            if item["encrypted_content"] not in self.encrypted:
                message = "The encrypted content could not be verified."
                raise Refusal(message, code="invalid_encrypted_content")
            require(isinstance(item["summary"], list), "Missing required parameter: 'summary'.")
            require(
                following.get("role", "assistant") == "assistant",
                "An item of type 'reasoning' was provided without its required following item.",
            )

    def output(self, turn: Turn, request: Request) -> list[Json]:
        reasoning: list[Json] = [
            {
                "type": "reasoning",
                "id": new_id("rs"),
                "summary": [{"type": "summary_text", "text": thought.text}] if thought.text else [],
                "encrypted_content": secrets.token_urlsafe(),
            }
            for thought in shared.thoughts(turn)
        ]
        said = [call_item(call, request) for call in turn.calls]
        if turn.text:
            message = {
                "type": "message",
                "id": new_id("msg"),
                "role": "assistant",
                "status": "completed",
                "phase": "commentary" if turn.calls else "final_answer",
                "content": [{"type": "output_text", "text": turn.text, "annotations": []}],
            }
            said.insert(0, message)
        self.encrypted |= {item["encrypted_content"] for item in reasoning}
        if reasoning and said:
            self.reasoning_before[said[0]["id"]] = reasoning[-1]["id"]
        return [*reasoning, *said]

    def whole(self, turn: Turn, request: Request) -> Json:
        usage = shared.usage_of(turn, request)
        cut_short = shared.finish_of(turn) == "length"
        return {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request.body["model"],
            "status": "incomplete" if cut_short else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if cut_short else None,
            "output": self.output(turn, request),
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {
                    "cached_tokens": usage.cache_read,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, turn: Turn, request: Request) -> Iterator[Json | str]:
        whole = self.whole(turn, request)
        opening = whole | {"status": "in_progress", "incomplete_details": None}
        events = [event("created", response=opening | {"output": [], "usage": None})]
        for index, item in enumerate(whole["output"]):
            events += [one | {"output_index": index} for one in events_of(item)]
        events.append(event(whole["status"], response=whole))
        for number, one in enumerate(events):
            yield one | {"sequence_number": number}

    def has_content(self, event: Json) -> bool:
        return "delta" in event

    def frame(self, event: Json) -> str:
        return f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n"

    def stream_error(self, kind: str, message: str) -> Json:
        flat = {"type": "error", "sequence_number": 0, "code": kind, "message": message}
        return flat | self.error(kind, message)


def event(kind: str, **fields: object) -> Json:
    return {"type": f"response.{kind}", **fields}


def events_of(item: Json) -> list[Json]:
    """From an item's start to its end."""

    def filling(kind: str, name: str, text: str, **where: object) -> list[Json]:
        deltas = [event(f"{kind}.delta", delta=piece, **where) for piece in shared.slices(text)]
        return [*deltas, event(f"{kind}.done", **{name: text}, **where)]

    def in_part(kind: str, part: Json, inner: list[Json], **where: object) -> list[Json]:
        events = [event(f"{kind}.added", part=part | {"text": ""}), *inner]
        return [one | where for one in [*events, event(f"{kind}.done", part=part)]]

    start: Json
    middle: list[Json] = []
    match item["type"]:
        case "reasoning":
            start = {"summary": [], "encrypted_content": item["encrypted_content"][:4]}
            for part in item["summary"]:
                text = filling("reasoning_summary_text", "text", part["text"])
                middle += in_part("reasoning_summary_part", part, text, summary_index=0)
        case "message":
            start, [part] = {"content": [], "status": "in_progress"}, item["content"]
            text = filling("output_text", "text", part["text"], logprobs=[])
            middle = in_part("content_part", part, text, content_index=0)
        case "function_call":
            start = {"arguments": "", "status": "in_progress"}
            middle = filling("function_call_arguments", "arguments", item["arguments"])
        case _:
            start = {"input": "", "status": "in_progress"}
            middle = filling("custom_tool_call_input", "input", item["input"])
    return [
        event("output_item.added", item=item | start),
        *(one | {"item_id": item["id"]} for one in middle),
        event("output_item.done", item=item),
    ]
