import contextlib
import os
import socket
import subprocess
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from harness import BIN, Server, free_port
from rest_helpers import INVOICE, curl, run_ids

TOKEN = "correct-horse-battery"
BEARER = ("-H", f"Authorization: Bearer {TOKEN}")


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home"), ACCESS_TOKEN=TOKEN, LOG_LEVEL="debug") as running:
        yield running


@contextlib.contextmanager
def lone_gateway(home, **settings):
    """A gateway whose orchestrator is not there, unless the settings name one."""
    defaults = {
        "FIXRUNNER_HOME": str(home),
        "PORT": str(free_port()),
        "ORCHESTRATOR_ADDRESS": f"unix:{home}/absent.sock",
    }
    with subprocess.Popen(
        [BIN / "fixrunner-gateway"],
        env={**os.environ, **defaults, **settings},
        cwd=home,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            url = process.stdout.readline().removeprefix("listening on ").strip()
            yield SimpleNamespace(process=process, url=url)
        finally:
            process.terminate()


def test_without_a_token_a_foreign_host_name_is_refused(server):
    assert curl(server, "/api/runs", "-H", "Host: localhost").status == 200
    assert curl(server, "/api/runs", "-H", "Host: rebound.test").status == 403


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null"])
def test_another_origin_cannot_start_a_run(server, origin):
    answer = server.request("POST", "/api/runs", {"source": INVOICE}, {"Origin": origin})
    assert (answer.status, answer.json()) == (403, {"error": "forbidden"})
    assert "access-control-allow-origin" not in answer.headers
    assert run_ids(server) == []


def test_the_gateways_own_origin_is_served(server):
    assert curl(server, "/api/runs", "-H", f"Origin: {server.url}").status == 200


def test_without_a_token_everyone_is_logged_in(server):
    assert curl(server, "/api/health").json() == {
        "ok": True,
        "provider": None,
        "model": None,
        "authRequired": False,
        "authed": True,
    }
    answer = server.request("POST", "/api/auth", {"token": "any"})
    assert (answer.status, "set-cookie" in answer.headers) == (200, False)


def test_the_api_needs_the_token(gated):
    for flags in ([], ["-H", "Authorization: Bearer wrong"], ["-b", f"app_token={TOKEN}"]):
        answer = curl(gated, "/api/runs", *flags)
        assert (answer.status, answer.body) == (401, b"Unauthorized")
    assert curl(gated, "/api/runs", *BEARER, "-H", "Host: any.test").status == 200


def test_probes_need_no_token(gated):
    assert curl(gated, "/ready").status == 200
    assert curl(gated, "/api/health").json() == {
        "ok": True,
        "provider": None,
        "model": None,
        "authRequired": True,
        "authed": False,
    }


def test_the_token_buys_a_cookie_that_opens_the_api(gated, tmp_path):
    jar = tmp_path / "cookies"
    assert (
        curl(gated, "/api/auth", "--json", f'{{"token": " {TOKEN}\\n"}}', "-c", jar).status == 200
    )
    assert curl(gated, "/api/runs", "-b", jar).status == 200
    assert curl(gated, "/api/health", "-b", jar).json()["authed"] is True
    assert curl(gated, "/api/runs", "-b", jar, "-H", "Origin: http://other.test").status == 403
    assert TOKEN not in jar.read_text() + gated.log.read_text()


@pytest.mark.parametrize(("scheme", "more"), [("http", set()), ("https", {"Secure"})])
def test_the_cookie_is_secure_over_https(gated, scheme, more):
    answer = gated.request("POST", "/api/auth", {"token": TOKEN}, {"X-Forwarded-Proto": scheme})
    attributes = set(answer.headers["set-cookie"].split("; ")[1:])
    assert attributes == {"Path=/", "Max-Age=2592000", "HttpOnly", "SameSite=Lax", *more}


@pytest.mark.parametrize("body", ['{"token": "wrong"}', '{"token": 1}', "{}", "[]", "{", ""])
def test_a_bad_login_is_unauthorized(gated, body):
    answer = curl(gated, "/api/auth", "--json", body)
    assert (answer.status, answer.json()["ok"]) == (401, False)


def test_the_body_of_a_refused_request_is_not_taken_for_a_request(gated):
    inner = b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"
    outer = b"POST /api/runs HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(inner)
    with socket.create_connection(("127.0.0.1", urlsplit(gated.url).port)) as client:
        client.sendall(outer + inner)
        assert client.makefile("rb").read().count(b"HTTP/1.1 ") == 1


def test_listening_beyond_loopback_needs_a_token(tmp_path):
    with lone_gateway(tmp_path, HOST="0.0.0.0") as gateway:
        assert gateway.process.wait(timeout=60) == 2
        assert "ACCESS_TOKEN" in gateway.process.stderr.read()


def test_a_second_gateway_cannot_share_the_port(server, tmp_path):
    with lone_gateway(tmp_path, PORT=str(urlsplit(server.url).port)) as gateway:
        assert gateway.process.wait(timeout=60) == 2
        assert "in use" in gateway.process.stderr.read()


def test_with_no_orchestrator_the_gateway_is_healthy_but_not_ready(tmp_path):
    with lone_gateway(tmp_path) as gateway:
        statuses = [curl(gateway, path).status for path in ("/health", "/ready", "/api/runs")]
    assert statuses == [200, 503, 503]


def test_a_token_that_the_orchestrator_refuses_is_the_services_fault(gated, tmp_path):
    with lone_gateway(tmp_path, ORCHESTRATOR_ADDRESS=gated.grpc) as gateway:
        answer = curl(gateway, "/api/runs")
    assert (answer.status, answer.json()["error"]) == (500, "internal error")
    assert "ACCESS_TOKEN" in answer.json()["message"]
