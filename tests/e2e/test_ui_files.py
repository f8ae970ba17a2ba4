"""How the gateway serves the built UI."""

import gzip
import re
import shutil

import harness
import pytest
from harness import BIN, Server
from rest_helpers import NO_SUCH_ID, curl


@pytest.fixture(scope="module")
def assets(server):
    return re.findall(r'(?:src|href)="([^"]+)"', server.request("GET", "/").body.decode())


@pytest.mark.parametrize("path", ["/runs", "/runs/?status=failed", f"/runs/{NO_SUCH_ID}"])
def test_each_page_is_the_same_document(server, path):
    answer = server.request("GET", path)
    assert (answer.status, answer.body) == (200, server.request("GET", "/").body)
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    assert answer.headers["cache-control"] == "no-cache"


def test_the_policy_allows_nothing_but_the_gateways_own_files(server):
    policy = server.request("GET", "/").headers["content-security-policy"]
    rules = dict(rule.strip().split(" ", 1) for rule in policy.split(";"))
    assert rules.pop("require-trusted-types-for") == "'script'"
    assert rules.pop("img-src") == "'self' data:"  # The chat's pictures.
    assert rules["default-src"] == rules["frame-ancestors"] == "'none'"
    assert set(rules.values()) == {"'none'", "'self'"}


def test_assets_have_their_types_and_are_cached_for_good(server, assets):
    answers = [server.request("GET", path) for path in assets]
    types = {answer.headers["content-type"].split(";")[0] for answer in answers}
    assert types == {"text/javascript", "text/css", "image/svg+xml"}
    assert all("immutable" in answer.headers["cache-control"] for answer in answers)


@pytest.mark.parametrize(
    ("offer", "packed"),
    [("gzip", True), ("br, GZIP ;q=0.5", True), ("gzip;q=0", False), ("br", False), ("", False)],
)
def test_files_are_compressed_for_clients_that_accept_it(server, assets, offer, packed):
    answer = server.request("GET", assets[0], headers={"Accept-Encoding": offer})
    assert answer.headers.get("content-encoding") == ("gzip" if packed else None)
    assert answer.headers["vary"] == "Accept-Encoding"
    body = gzip.decompress(answer.body) if packed else answer.body
    assert body == server.request("GET", assets[0]).body


@pytest.mark.parametrize("path", ["/assets/gone.js", "/assets/../openapi.json", "/runs/a/b"])
def test_other_paths_are_not_found(server, path):
    answer = curl(server, path, "--path-as-is")
    assert (answer.status, answer.json()["error"]) == (404, "not found")


def test_the_api_works_in_an_installation_without_the_ui(tmp_path, monkeypatch):
    copy = shutil.copytree(BIN, tmp_path / "bin")
    shutil.copytree(BIN.parent / "libexec", tmp_path / "libexec")
    monkeypatch.setattr(harness, "FIXRUNNER", str(copy / "fixrunner"))
    with Server(tmp_path / "home") as bare:
        assert bare.request("GET", "/").json() == {"error": "the web UI is not installed"}
        assert bare.request("GET", "/api/runs").status == 200
