"""Each way to be refused. The server has the default settings."""

import json

import pytest
from harness import Server
from rest_helpers import INVOICE, NO_SUCH_ID, PASS_AT_ONCE, curl, only_test, run_ids, upload

JSON_LIMIT = 2 << 20
NO_FIXTURE = {"type": "fixture", "fixtureId": "no-such-fixture"}
NOT_ALLOWED = only_test("bash", "-c", "true")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


def refuse(server, body, status, *flags, path="/api/runs"):
    """Posts with curl, checks the status and that no run was made, and gives the error object."""
    before = run_ids(server)
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    answer = curl(server, path, "--json", "@-", *flags, stdin=data)
    assert answer.status == status, answer.body
    assert run_ids(server) == before
    return answer.json()


def test_invalid_fields_are_filed_under_their_top_level_keys(server):
    body = {"source": INVOICE, "commands": {"test": []}, "maxAttempts": "3", "runner": "tensorlake"}
    error = refuse(server, body, 400)
    assert error["error"] == "invalid request"
    assert error["details"]["formErrors"] == []
    assert set(error["details"]["fieldErrors"]) == {"commands", "maxAttempts"}


def test_an_array_is_an_error_of_the_form(server):
    details = refuse(server, [], 400)["details"]
    assert (len(details["formErrors"]), details["fieldErrors"]) == (1, {})


def test_a_body_not_declared_as_json_counts_as_empty_and_says_so(server):
    error = curl(server, "/api/runs", "-d", json.dumps({"source": INVOICE})).json()
    assert list(error["details"]["fieldErrors"]) == ["source"]
    assert "Content-Type" in error["message"]


@pytest.mark.parametrize("field", [{"model": "m"}, {"engine": "model"}])
def test_a_model_is_refused_until_one_is_configured(server, field):
    assert "No model is configured" in refuse(server, {"source": INVOICE, **field}, 400)["error"]


def test_an_unconfigured_runner_is_refused_before_the_source(server):
    error = refuse(server, {"source": NO_FIXTURE, "runner": "tensorlake"}, 400)["error"]
    assert error.index("Tensorlake") < error.index("not configured")


def test_an_unknown_fixture_is_named_before_the_commands_are_checked(server):
    error = refuse(server, {"source": NO_FIXTURE, "commands": NOT_ALLOWED}, 404)
    assert "no-such-fixture" in error["error"]


def test_local_paths_are_off_by_default(server, tmp_path):
    body = {"source": {"type": "localPath", "path": str(tmp_path)}, "commands": NOT_ALLOWED}
    assert "ALLOW_CUSTOM_REPO_PATHS" in refuse(server, body, 403)["error"]


def test_a_git_url_must_be_https(server, tmp_path):
    error = refuse(server, {"source": {"type": "git", "url": tmp_path.as_uri()}}, 403)
    assert "https" in error["error"]


@pytest.mark.parametrize("upload_id", [NO_SUCH_ID, "..", "x"])
def test_an_unknown_upload_is_not_found_on_from_upload(server, upload_id):
    body = {"uploadId": upload_id, "commands": NOT_ALLOWED}
    assert refuse(server, body, 404, path="/api/runs/from-upload") == {"error": "unknown uploadId"}


def test_the_first_program_that_is_not_allowed_is_named(server):
    commands = {"install": ["sh"], "test": ["bash"]}
    error = refuse(server, {"source": INVOICE, "commands": commands}, 400)["error"]
    assert error.startswith("Command not allowed: sh")
    assert "pnpm" in error


def test_an_edit_outside_the_tree_is_refused(server):
    body = {"source": upload(server), "edits": [{"path": "../outside.js", "content": ""}]}
    assert "../outside.js" in json.dumps(refuse(server, body, 400))


@pytest.mark.parametrize(
    ("method", "suffix"),
    [("GET", ""), ("GET", "/events"), ("GET", "/diff"), ("POST", "/cancel"), ("DELETE", "")],
)
@pytest.mark.parametrize("run_id", [NO_SUCH_ID, "%ff"])
def test_an_unknown_run_is_not_found(server, method, suffix, run_id):
    answer = server.request(method, f"/api/runs/{run_id}{suffix}")
    assert (answer.status, answer.json()) == (404, {"error": "not found"})


@pytest.mark.parametrize(("method", "path"), [("GET", "/api/Nothing"), ("PUT", "/api/runs")])
def test_an_unknown_route_is_named_without_its_query(server, method, path):
    answer = server.request(method, f"{path}?a=b")
    assert (answer.status, answer.json()) == (404, {"error": "not found", "path": path})


@pytest.mark.parametrize(
    "body",
    [b'{"source":', b"3", b"null", b'{"a": "\xff"}', b'{"a": 1e999}', b"[" * 1_000_000],
    ids=["cut", "number", "null", "not-utf8", "overflow", "unclosed"],
)
def test_malformed_and_scalar_json_is_a_bad_request(server, body):
    assert "JSON" in refuse(server, body, 400)["message"]


@pytest.mark.parametrize("key", ["source", "commands", "targets", "edits"])
def test_deep_nesting_is_only_invalid(server, key):
    body = f'{{"{key}": {"[" * 500_000}{"]" * 500_000}}}'.encode()
    assert key in refuse(server, body, 400)["details"]["fieldErrors"]


def test_a_byte_order_mark_is_passed_over(server):
    refuse(server, json.dumps({"source": NO_FIXTURE}).encode("utf-8-sig"), 404)


@pytest.mark.parametrize("flags", [[], ["-H", "Transfer-Encoding: chunked"]])
def test_the_json_limit_is_exact(server, flags):
    body = json.dumps({"source": NO_FIXTURE}).encode()
    refuse(server, body.ljust(JSON_LIMIT), 404, *flags)
    assert "MAX_JSON_BYTES" in refuse(server, body.ljust(JSON_LIMIT + 1), 413, *flags)["message"]


def test_a_client_that_reads_only_after_sending_sees_the_refusal(server):
    assert server.request("POST", "/api/runs", {"patch": "x" * (20 << 20)}).status == 413


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=501", "limit=x", "status=done", "cursor=%ff", "cursor=%zz"]
)
def test_a_bad_query_is_a_bad_request(server, query):
    assert curl(server, f"/api/runs?{query}").status == 400


@pytest.mark.parametrize("key", ["k" * 256, "\xff"], ids=["long", "not-utf8"])
def test_a_bad_idempotency_key_is_a_bad_request(server, key):
    answer = server.request("POST", "/api/runs", {"source": INVOICE}, {"Idempotency-Key": key})
    assert answer.status == 400


def test_an_unknown_upload_on_runs_makes_a_run_that_ends_as_an_error(server):
    source = {"type": "upload", "uploadId": NO_SUCH_ID}
    run = server.wait_run(server.start_run(source=source, commands=PASS_AT_ONCE))
    assert (run["status"], run["attempts"]) == ("error", [])
    assert run["errorMessage"] == "The source cannot be read: unknown uploadId"


def test_a_path_that_is_no_folder_makes_a_run_that_ends_as_an_error(tmp_path):
    with Server(tmp_path, ALLOW_CUSTOM_REPO_PATHS="true") as server:
        for path in (tmp_path / "absent", server.log):
            source = {"type": "localPath", "path": str(path)}
            run = server.wait_run(server.start_run(source=source, commands=PASS_AT_ONCE))
            assert (run["status"], run["attempts"]) == ("error", [])
            assert run["errorMessage"].startswith(f'The source cannot be read: "{path}"')
