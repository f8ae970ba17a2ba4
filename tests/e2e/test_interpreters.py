"""Programs through POST /api/interpret: what they can do, and what stops them."""

import os
import select
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import pytest
from chatting import PATIENT, interpret, javascript, printed, python, workers_of
from harness import BIN, Server, wait_for

HELLO = {"python": python("print('hi')"), "javascript": javascript("console.log('hi')")}
KEPT_BYTES = 256 * 1024


@pytest.fixture(scope="module")
def mock():
    """A listener that no program may reach, although the operator has listed it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def server(tmp_path_factory, mock):
    port = mock.getsockname()[1]
    settings = {
        "INTERPRETER_ALLOWED_HOSTS": f"http://127.0.0.1:{port},http://localhost:*",
        "INTERPRETER_MEMORY_MB": "64",
        "INTERPRETER_KV": "true",
    }
    with Server(tmp_path_factory.mktemp("home"), **PATIENT, **settings) as running:
        yield running


def expect_next_call_works(server, call):
    assert printed(server, HELLO[call.arguments["language"]]) == "hi\n"


def test_a_result_has_the_documented_shape(server):
    result = interpret(server, python("import sys; print('é😀'); print('e', file=sys.stderr)"))
    assert result.pop("execMs") > 0
    assert result == {"stdout": "é😀\n", "stderr": "e\n", "error": None}


@pytest.mark.parametrize(
    ("code", "output"),
    [
        (
            "import datetime as d, zoneinfo as z\n"
            "print(d.datetime(2024, 7, 1, tzinfo=z.ZoneInfo('Asia/Tokyo')).utcoffset())",
            "9:00:00",
        ),
        (
            "import time\n"
            "print(time.mktime(time.gmtime(86400)), time.strftime('%j', time.gmtime(5e6)))",
            "86400.0 058",
        ),
        ("import asyncio; print(await asyncio.sleep(0.01, 1))", "1"),
        ("import asyncio; print(asyncio.run(asyncio.sleep(0.01, 2)))", "2"),
        (
            "import pickle\nclass A: pass\nprint(pickle.loads(pickle.dumps(A)), __name__)",
            "<class '__main__.A'> __main__",
        ),
        (
            "import functools\nf = functools.cache(lambda n: n and f(n - 1) + 1)\nprint(f(900))",
            "900",
        ),
        ("import sys; print(1); sys.exit(0)", "1"),
        (r"import sys; sys.stdout.buffer.write(b'\xff\0\n')", "\ufffd\0"),
        ("import yaml; print(yaml.safe_load('a: [1]'))", "{'a': [1]}"),
        ("import bs4; print(bs4.BeautifulSoup('<p>a', 'html.parser').select_one('p').text)", "a"),
        ("import jinja2; print(jinja2.Template('{{ a|e }}').render(a='<'))", "&lt;"),
        (
            r"import markdown; print(markdown.markdown('a|b\n-|-', extensions=['tables'])[:7])",
            "<table>",
        ),
        ("import tabulate; print(tabulate.tabulate([[1, 2]], tablefmt='plain'))", "1  2"),
        (
            "import sqlalchemy as s\n"
            "print(s.create_engine('sqlite://').connect().scalar(s.text('select 7')))",
            "7",
        ),
        ("import pydantic\nclass A(pydantic.BaseModel):\n  a: int\nprint(A(a='1'))", "a=1"),
    ],
)
def test_python(server, code, output):
    assert printed(server, python(code)) == output + "\n"


@pytest.mark.parametrize(
    ("code", "output"),
    [
        (
            "console.log({a: [1n, new Map([[1, 2]])]}, 'é\\0')",
            "{ a: [ 1n, Map(1) { 1 => 2 } ] } é\0",
        ),
        ("console.log(new RangeError('why').stack.split('\\n')[0])", "RangeError: why"),
        ("enum E {A}; interface I {n: number}; const i: I = {n: E.A}; console.log(i.n)", "0"),
        ("console.log(new Set<string>(['a']).size)", "1"),
        (
            "for (let i = 0; i < 1; i++) console.log(await new Promise(r => setTimeout(r, 5, 3)))",
            "3",
        ),
        ("setTimeout(() => console.log('dropped'), 1); console.log(1)", "1"),
        ("try { await Promise.reject(1) } catch { console.log('caught') }", "caught"),
        (
            "console.log(new URL('../b', 'http://a.test/x/y').href, structuredClone([1]))",
            "http://a.test/b [ 1 ]",
        ),
        ("import _, {sum} from 'lodash'; console.log(sum([1, 2]), _.max([4]))", "3 4"),
        (
            "const u = new URL('http://a.test?a=1');"
            "u.searchParams.set('b', 'é'); console.log(u.search)",
            "?a=1&b=%C3%A9",
        ),
        ("console.log(`${new URLSearchParams({a: 1, b: '2 3'})}`)", "a=1&b=2+3"),
        ("import {z} from 'zod'; console.log(z.string().safeParse(1).success)", "false"),
        ("console.log((await import('date-fns')).format(0, 'yyyy'))", "1970"),
        (
            "import d from 'dayjs'; import u from 'dayjs/plugin/utc';"
            "console.log(d.extend(u).utc(0).year())",
            "1970",
        ),
        ("import * as cheerio from 'cheerio'; console.log(cheerio.load('<p>a')('p').text())", "a"),
        ("import {parse} from 'node-html-parser'; console.log(parse('<p>a</p>').text)", "a"),
        ("import yaml from 'js-yaml'; console.log(yaml.load('a: 1'))", "{ a: 1 }"),
        (
            "import {v4} from 'uuid'; import {ulid} from 'ulidx';"
            "console.log((v4() + ulid()).length)",
            "62",
        ),
        ("import {nanoid} from 'nanoid'; console.log(nanoid().length)", "21"),
    ],
)
def test_javascript(server, code, output):
    assert printed(server, javascript(code)) == output + "\n"


@pytest.mark.parametrize(
    ("call", "error", "trace"),
    [
        (python("\n1 / 0"), "ZeroDivisionError: division by zero", '"main.py", line 2'),
        (python("def f(:"), "compile_error: SyntaxError", "def f(:"),
        (python("raise SystemExit(3)"), "SystemExit: 3", ""),
        (python("input()"), "EOFError", ""),
        (python("import numpy"), "ModuleNotFoundError", ""),
        (python("x = 1", input={}), "handler_error: TypeError: with `input`", ""),
        (javascript("\nnull.x"), "TypeError: cannot read", "main.js:2:"),
        (javascript("type A = 1\n\n\nthrow new Error('a')"), "Error: a", "main.js:4:"),
        (javascript("throw {a: 1}"), "uncaught { a: 1 }", ""),
        (javascript("(async () => { throw new Error('b') })()"), "Error: b", ""),
        (javascript("throw new Error('\\ud83d')"), "Error: \ufffd", ""),
        (javascript("let = = 1"), "transpile_error: ", ""),
        (javascript("import a from 'a'; a()"), 'compile_error: cannot import "a"', ""),
        (javascript("await new Promise(() => {})"), "the program awaits a promise", ""),
        (
            javascript("export default {fetch() { null.x }}", input={}),
            "handler_error: TypeError",
            "",
        ),
    ],
)
def test_a_failure_names_its_cause_and_place(server, call, error, trace):
    result = interpret(server, call)
    assert result["error"].startswith(error)
    assert trace in result["stderr"]


def test_handlers_get_their_request_and_log_to_stderr(server):
    given = {
        "method": "post",
        "path": "/a",
        "query": {"q": "x &é"},
        "headers": {"X-A": "1"},
        "body": {"n": 2},
    }
    in_python = """
def handle_request(r):
    print("log")
    words = [r.method, r.path, r.query["q"], r.headers["x-a"], str(r.json()["n"])]
    return 418, {}, (f"{word}|".encode() for word in words)"""
    in_javascript = """export default { async fetch(r) {
      console.log("log");
      const url = new URL(r.url);
      const words = [r.method, url.pathname, url.searchParams.get("q"), r.headers.get("x-a")];
      return new Response([...words, (await r.json()).n, ""].join("|"), {status: 418});
    } }"""
    for call in python(in_python, input=given), javascript(in_javascript, input=given):
        result = interpret(server, call)
        assert (result["stdout"], result["stderr"]) == ("HTTP 418\nPOST|/a|x &é|1|2|", "log\n")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (
            python("print('so far')\na = []\nwhile True: a.append(bytes(10**6) + b'x')"),
            "64 MB (INTERPRETER_MEMORY_MB)",
        ),
        (
            python("print('so far')\na = []\nwhile True: a = [a, 0.5]"),
            "64 MB (INTERPRETER_MEMORY_MB)",
        ),
        (
            javascript("console.log('so far'); for (const a = [];;) a.push(new Uint8Array(1e6))"),
            "64 MB",
        ),
        (javascript("console.log('so far'); for (let a;;) a = {a}"), "64 MB"),
        (python("print('so far')\ndef f(): f()\nf()"), "RecursionError"),
        (
            python(
                "print('so far')\nimport sys, functools\nsys.setrecursionlimit(10**8)\n"
                "f = functools.cache(lambda n: f(n + 1))\nf(0)"
            ),
            "tack overflow",
        ),
        (javascript("console.log('so far'); (function f() { f() })()"), "Maximum call stack"),
        (
            python(
                "print('so far')\nwhile True:\n"
                "  try: print('x' * 999)\n  except BaseException: pass"
            ),
            "output limit",
        ),
        (
            javascript(
                "console.log('so far'); for (;;) try { console.log('x'.repeat(999)) } catch {}"
            ),
            "output limit",
        ),
        (python("print('so far')\nimport json; json.loads('[' * 10**6)"), "tack overflow"),
        (python("print('so far')\nimport os; os.abort()"), "the interpreter stopped"),
    ],
)
def test_a_runaway_is_stopped_with_its_output_kept(server, call, error):
    result = interpret(server, call)
    assert error in result["error"]
    assert result["stdout"].startswith("so far\n")
    expect_next_call_works(server, call)


def test_endless_programs_are_stopped_with_their_output_kept(tmp_path):
    with Server(tmp_path, INTERPRETER_TIMEOUT_MS="1500", INTERPRETER_WORKERS="1") as server:
        for call in [
            python("print('so far', end='')\nwhile True: pass"),
            python("print('so far'); import time; time.sleep(1e6)"),
            javascript("console.log('so far'); for (;;) try { await 0 } catch {}"),
        ]:
            result = interpret(server, call)
            assert "1500 ms (INTERPRETER_TIMEOUT_MS)" in result["error"]
            assert result["stdout"].strip() == "so far"
            expect_next_call_works(server, call)
            assert len(workers_of(server, call.arguments["language"])) == 1


def test_output_is_cut_at_a_whole_character_and_marked(server):
    assert printed(server, python(f"print(end='x' * {KEPT_BYTES})")) == "x" * KEPT_BYTES
    cut = printed(server, javascript(f"console.log('x' + 'é'.repeat({KEPT_BYTES}))"))
    assert cut == "x" + "é" * (KEPT_BYTES // 2 - 1) + "...[truncated]"


def test_programs_reach_no_file_process_or_variable(server, tmp_path):
    secret = tmp_path / "secret.json"
    secret.write_text('"swordfish"')
    for call in [
        python(f"print(open('{secret}').read())"),
        python(f"open('{secret}', 'w')"),
        python(f"import os; print(os.listdir('{tmp_path}'))"),
        python(f"import subprocess; subprocess.run(['cat', '{secret}'])"),
        python("import socket; socket.socket()"),
        python("import js"),
        python("import os; os.environ['FIXRUNNER_HOME']"),
        javascript(f"import fs from 'node:fs'; console.log(fs.readFileSync('{secret}'))"),
        javascript(f"import text from '{secret}'; console.log(text as string)"),
        javascript(f"await fetch('file://{secret}')"),
        javascript("console.log.constructor('return process')()"),
    ]:
        result = interpret(server, call)
        assert result["error"] and "swordfish" not in str(result), call
        expect_next_call_works(server, call)
    assert secret.read_text() == '"swordfish"'


def test_denied_hosts_are_never_contacted(server, mock):
    port = mock.getsockname()[1]
    send = "from spin_sdk.http import *; send(Request('GET', '{}', {{}}, None))"
    for url, cause in [
        (f"https://127.0.0.1:{port}", "is not in INTERPRETER_ALLOWED_HOSTS"),
        (f"http://127.0.0.1:{port}", "is a private address"),
        (f"http://localhost:{port}", "is a private address"),
    ]:
        for call in python(send.format(url)), javascript(f"await fetch('{url}')"):
            assert cause in interpret(server, call)["error"]
            expect_next_call_works(server, call)
    assert select.select([mock], [], [], 0)[0] == []


LITTER = {
    "python": python("""
import builtins, json, math, random, sys
from spin_sdk.key_value import open_default
seen = [hasattr(builtins, "left"), json.dumps(1), math.pi > 3, "left" in sys.modules]
seen += ["left" in globals(), open_default().get("left"), sys.getrecursionlimit()]
print(*seen, random.random())
left = builtins.left = sys.modules["left"] = math.pi = 1
open_default().set("left", b"1")
open(sys.path[0], "rb").detach()
sys.setrecursionlimit(99)
json.dumps = repr = None"""),
    "javascript": javascript("""
import {openDefault} from "@spinframework/spin-kv";
const seen = [typeof left, typeof {}.left, [].map.length, openDefault().exists("left")];
console.log(seen.join(" "), Math.random());
openDefault().set("left", "1");
setTimeout(() => console.log("late"));
globalThis.left = Object.prototype.left = 1;
Array.prototype.map = () => {};"""),
}


@pytest.mark.parametrize(
    ("language", "clean"),
    [
        ("python", "False 1 True False False None 1000"),
        ("javascript", "undefined undefined 1 false"),
    ],
)
def test_three_thousand_calls_leave_no_state(server, language, clean):
    outputs = [printed(server, LITTER[language]).rsplit(" ", 1) for _ in range(3000)]
    assert {seen for seen, _ in outputs} == {clean}
    assert len({drawn for _, drawn in outputs}) == 3000
    for pid in workers_of(server, language):
        assert int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 < 200e6


def test_calls_beyond_the_pool_wait_and_get_their_own_output(server):
    calls = [python(f"import time; time.sleep(0.02); print({n})") for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda call: int(printed(server, call)), calls)) == list(range(24))
    assert len(workers_of(server, "python")) == 2


def test_the_store_has_a_quota(server):
    code = """import {openDefault} from "@spinframework/spin-kv";
      const store = openDefault();
      for (const key of "aaab") store.set(key, new Uint8Array(6e5)), console.log(key);"""
    result = interpret(server, javascript(code))
    assert (result["stdout"], "the store is full" in result["error"]) == ("a\na\na\n", True)


def test_dependencies_are_bundled_once(server):
    code = """import ms from "ms"; import {valid} from "semver";
      import major from "semver/functions/major";
      console.log(ms("2s"), valid("v1.2.3"), major("4.0.0"))"""
    call = javascript(code, dependencies={"ms": "2.1.3", "semver": "^7.6.0"})
    assert printed(server, call) == "2000 1.2.3 4\n"
    live = server.cli.home / "workspaces" / "live"
    last_workspace = live.stat().st_mtime_ns
    assert printed(server, call) == "2000 1.2.3 4\n"
    assert live.stat().st_mtime_ns == last_workspace


def test_a_dependency_that_cannot_be_had_says_why(server):
    result = interpret(server, javascript("import 'ms'", dependencies={"ms": "99.0.0"}))
    assert result["error"].startswith("sandbox error: cannot install")
    assert "ms@99.0.0" in result["error"]


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"language": "ruby"}, 400, "`language`"),
        ({"code": 1}, 400, "`code`"),
        ({"code": "x" * 1_100_000}, 413, "1 MiB"),
        ({"allowedHosts": ["https://a.test"]}, 400, "allowedHosts"),
        ({"kvEnabled": True}, 400, "kvEnabled"),
        ({"identity": "other"}, 400, "identity"),
        ({"input": {"url": "/"}}, 400, "url"),
        ({"input": {"headers": {"a": []}}}, 400, "input.headers"),
        ({"dependencies": {"../a": "1"}}, 400, "not the name"),
        ({"dependencies": {"--a": "1"}}, 400, "not the name"),
        *[
            ({"dependencies": {"a": spec}}, 400, "from the registry")
            for spec in ["file:b", "..", "b/c", "npm:b@1", "b.tgz", "http://127.0.0.1/b"]
        ],
    ],
)
def test_bad_arguments_are_refused(server, change, status, cause):
    answer = server.request("POST", "/api/interpret", {**HELLO["javascript"].arguments, **change})
    assert (answer.status, cause in answer.json()["error"]) == (status, True)


def test_workers_are_in_the_sandbox(server, sandbox):
    expect_next_call_works(server, HELLO["python"])
    worker = workers_of(server, "python")[0]
    assert "Seccomp:\t2" in Path(f"/proc/{worker}/status").read_text()
    assert os.readlink(f"/proc/{worker}/ns/net") != os.readlink("/proc/self/ns/net")


def test_a_moved_installation_starts_workers_only_on_demand_and_replaces_them(
    tmp_path, monkeypatch
):
    moved = tmp_path / "a b"
    for part in "bin", "libexec", "share/fixrunner/interpreters":
        shutil.copytree(BIN.parent / part, moved / part)
    monkeypatch.setattr(harness, "FIXRUNNER", str(moved / "bin/fixrunner"))
    typed = javascript("const n: number = 1; console.log(n)")
    with Server(tmp_path / "home", LOCAL_ISOLATION="none", **PATIENT) as server:
        assert workers_of(server, "javascript") == []
        assert printed(server, typed) == "1\n"
        assert workers_of(server, "python") == []
        off = interpret(server, python("from spin_sdk import key_value; key_value.open_default()"))
        assert "INTERPRETER_KV" in off["error"]

        os.kill(workers_of(server, "javascript")[0], signal.SIGKILL)
        wait_for(
            lambda: not harness.pids_with(f"{moved}/share/fixrunner/interpreters/esbuild"),
            "its end",
        )
        assert "1\n" in (interpret(server, typed)["stdout"], printed(server, typed))
    wait_for(lambda: not harness.pids_with(str(moved)), "the workers to end")


def test_a_malformed_host_entry_stops_the_start(cli):
    result = cli.run("runs", INTERPRETER_ALLOWED_HOSTS="example.test")
    assert (result.returncode, "INTERPRETER_ALLOWED_HOSTS" in result.stderr) == (2, True)
