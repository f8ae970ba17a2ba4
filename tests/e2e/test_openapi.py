"""The served OpenAPI document is valid, covers every route, and matches real traffic."""

import json
import re

import openapi_spec_validator
import pytest
from chatting import CORRECTED, Chat, python
from harness import ROOT, SUM_FIX, SUM_PROJECT, Server
from jsonschema import Draft202012Validator
from rest_helpers import NO_SUCH_ID, PRINT_AND_HANG, SUM_COMMANDS, make_zip, post_zip, upload
from suites import rest_task, wait_eval

from tests.fakes.model_server import Call, ModelServer, Turn


def closed(node, document, is_part=False):
    """The schema with its references written out, and no keys allowed but those it lists.

    The document itself stays open, so that a new key breaks no client.
    """
    if isinstance(node, list):
        return [closed(item, document, is_part) for item in node]
    if not isinstance(node, dict):
        return node
    node = resolved(node, document)
    is_object = "properties" in node or "allOf" in node
    schema = {
        key: closed(value, document, is_part=is_object and key in ("allOf", "oneOf"))
        for key, value in node.items()
    }
    return {**schema, "unevaluatedProperties": False} if is_object and not is_part else schema


def resolved(node, document):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return document["components"][section][name]


class Contract:
    """Makes requests, and fails on a body that the document does not describe."""

    def __init__(self, server):
        self.server = server
        self.document = server.request("GET", "/api/openapi.json").json()

    def call(self, method, template, status, body=None, query="", headers=None, **path):
        answer = self.server.request(method, template.format(**path) + query, body, headers)
        assert answer.status == status, answer.body
        operation = self.document["paths"][template][method.lower()]
        if body is not None and status < 400:
            self.validate(body, operation["requestBody"]["content"]["application/json"])
        return self.check(operation, answer)

    def check(self, operation, answer):
        responses = operation["responses"]
        key = str(answer.status)
        assert key in responses or answer.status >= 400
        response = resolved(responses.get(key) or responses["default"], self.document)
        if "content" not in response:
            assert answer.body == b""
            return None
        media = answer.headers["content-type"].split(";")[0]
        if media == "text/event-stream":
            events = [json.loads(data) for data in re.findall(rb"(?m)^data: (.*)", answer.body)]
            return [self.validate(event, response["content"][media]) for event in events]
        if media == "application/x-ndjson":
            events = map(json.loads, answer.body.splitlines())
            return [self.validate(event, response["content"][media]) for event in events]
        value = answer.json() if media == "application/json" else answer.body.decode()
        return self.validate(value, response["content"][media])

    def validate(self, value, content):
        Draft202012Validator(closed(content["schema"], self.document)).validate(value)
        return value

    def read_run(self, run_id):
        """Gives the ended run, and the types of its events."""
        events = self.call("GET", "/api/runs/{id}/events", 200, id=run_id)
        return self.call("GET", "/api/runs/{id}", 200, id=run_id), {e["type"] for e in events}


@pytest.fixture(scope="module")
def contract(server):
    return Contract(server)


def test_the_document_is_valid(contract):
    openapi_spec_validator.validate(contract.document)


def test_the_document_lists_the_gateways_routes_less_its_pages(contract):
    table = (ROOT / "web-gateway/routes/routes.cc").read_text()
    rows = re.findall(r'\{"([A-Z]+)", "([^"]+)", (?!routes::(?:Page|Asset)\b)', table)
    assert {(method.lower(), re.sub(r":(\w+)", r"{\1}", path)) for method, path in rows} == {
        (method, path)
        for path, item in contract.document["paths"].items()
        for method in item.keys() - {"parameters"}
    }


@pytest.mark.parametrize(
    "path", ["/health", "/ready", "/metrics", "/api/health", "/api/config", "/api/fixtures"]
)
def test_the_service_describes_itself_as_documented(contract, path):
    assert contract.call("GET", path, 200)


def test_a_patched_upload_from_start_to_deletion(contract):
    answer = post_zip(contract.server, make_zip(SUM_PROJECT))
    stored = contract.check(contract.document["paths"]["/api/uploads"]["post"], answer)
    request = {"uploadId": stored["uploadId"], "patch": SUM_FIX}
    run_id = contract.call("POST", "/api/runs/from-upload", 202, request)["runId"]
    contract.call("GET", "/api/runs/{id}", 200, id=run_id)

    run, event_types = contract.read_run(run_id)
    assert (run["verdict"], event_types) == ("fixed", {"status", "attempt", "output"})
    assert contract.call("GET", "/api/runs", 200)["runs"]
    assert contract.call("GET", "/api/runs/{id}/diff", 200, id=run_id)
    tests = contract.call("GET", "/api/runs/{id}/attempts/{number}/tests", 200, id=run_id, number=1)
    assert tests["tests"]
    contract.call("GET", "/api/runs/{id}/events", 204, query="?after=100000", id=run_id)
    contract.call("POST", "/api/runs/{id}/repeat", 202, id=run_id)
    contract.call("DELETE", "/api/runs/{id}", 204, id=run_id)


def test_a_cancelled_run(contract):
    request = {"source": upload(contract.server), "commands": PRINT_AND_HANG}
    run_id = contract.call("POST", "/api/runs", 202, request)["runId"]
    contract.server.wait_run(run_id, until=lambda run: run["attempts"])
    contract.call("DELETE", "/api/runs/{id}", 409, id=run_id)
    contract.call("POST", "/api/runs/{id}/cancel", 200, id=run_id)
    assert contract.read_run(run_id)[0]["verdict"] == "cancelled"


def test_a_chat_and_a_program(tmp_path):
    with Chat(tmp_path, "openai", INTERPRETER_ALLOWED_HOSTS="https://a.test") as chat:
        contract = Contract(chat.server)
        chat.script(Turn("Lost.", cut="drop"), *CORRECTED[:2], Turn("It", finish="length"))
        events = contract.call("POST", "/api/chat", 200, {"prompt": "Go."})
        assert len({event["t"] for event in events}) == 6
        contract.call("POST", "/api/chat", 200, {"prompt": "On.", "history": events[-1]["history"]})
        contract.call("POST", "/api/interpret", 200, python("1", input={"body": [1]}).arguments)


def test_an_evaluation(contract):
    source = upload(contract.server)
    tasks = [
        rest_task("a", source, SUM_FIX, None),
        rest_task("b", source, SUM_FIX, referencePatch=""),
    ]
    request = {"tasks": tasks, "samples": 2, "confirm": 0}
    eval_id = contract.call("POST", "/api/evals", 202, request)["id"]
    wait_eval(contract.server, eval_id)
    report = contract.call("GET", "/api/evals/{id}", 200, id=eval_id)
    assert (report["resolved"], report["invalid"]) == (1, 1)
    for query in ("?since=0", "?offset=1&limit=1", "?results=false"):
        contract.call("GET", "/api/evals/{id}", 200, query=query, id=eval_id)
    assert contract.call("GET", "/api/evals/{id}/resume", 200, id=eval_id)["allowed"]
    assert contract.call("GET", "/api/evals", 200)["evals"]
    contract.call("GET", "/api/evals/{id}/compare/{other}", 200, id=eval_id, other=eval_id)
    for verb in ("cancel", "resume"):
        assert (
            contract.call("POST", "/api/evals/{id}/" + verb, 200, id=eval_id)["state"] == "finished"
        )
    run_id = report["results"][0]["runId"]
    assert contract.read_run(run_id)[0]["evaluation"]["id"] == eval_id
    contract.call("POST", "/api/runs/{id}/repeat", 400, id=run_id)
    assert contract.call("GET", "/api/runs/{id}/request", 200, id=run_id) == {"patch": SUM_FIX}
    contract.call("GET", "/api/evals/{id}", 404, id=NO_SUCH_ID)


def test_refusals(contract):
    assert contract.call("POST", "/api/runs", 400, {"maxAttempts": 0})["details"]
    contract.call("GET", "/api/runs", 400, query="?limit=0")
    contract.call("GET", "/api/runs/{id}", 404, id=NO_SUCH_ID)


def test_a_model_run_behind_a_token(tmp_path):
    edit = Call("edit", {"path": "sum.js", "old": "a - b", "new": "a + b"})
    with (
        ModelServer([Turn(calls=[edit]), "Done."]) as model,
        Server(tmp_path, ACCESS_TOKEN="sesame", **model.settings("anthropic")) as server,
    ):
        contract = Contract(server)
        contract.call("GET", "/api/runs", 401, headers={"Authorization": "Bearer wrong"})
        contract.call("POST", "/api/auth", 401, {"token": "wrong"})
        contract.call("POST", "/api/auth", 200, {"token": "sesame"})
        contract.call("DELETE", "/api/auth", 200)
        assert contract.call("GET", "/api/config", 200)["model"]["configured"]

        request = {"source": upload(server), "commands": SUM_COMMANDS, "instruction": "Add."}
        run_id = contract.call("POST", "/api/runs", 202, request)["runId"]
        run, event_types = contract.read_run(run_id)
        assert (run["verdict"], "transcript" in event_types) == ("fixed", True)
        contract.call("GET", "/api/runs/{id}/trajectory", 200, id=run_id)
