"""Programs through POST /api/interpret: what they can do, and how a failure reads."""

import pytest
from chatting import HELLO, PATIENT, interpret, javascript, printed, python
from harness import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With little memory, in which every library must still fit."""
    with Server(tmp_path_factory.mktemp("home"), **PATIENT, INTERPRETER_MEMORY_MB="64") as running:
        yield running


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
        (python("raise SystemExit(3)"), "SystemExit: 3", None),
        (python("input()"), "EOFError", '"main.py", line 1'),
        (python("import pandas"), "ModuleNotFoundError", '"main.py", line 1'),
        (python("x = 1", input={}), "handler_error: TypeError: with `input`", "handle_request"),
        (javascript("\nnull.x"), "TypeError: cannot read", "main.js:2:"),
        (javascript("type A = 1\n\n\nthrow new Error('a')"), "Error: a", "main.js:4:"),
        (javascript("throw {a: 1}"), "uncaught { a: 1 }", None),
        (javascript("(async () => { throw new Error('b') })()"), "Error: b", "main.js:1:"),
        (javascript("throw new Error('\\ud83d')"), "Error: \ufffd", "main.js:1:"),
        (javascript("let = = 1"), 'transpile_error: Unexpected "=" (line 1,', None),
        (javascript("import a from 'a'; a()"), 'compile_error: cannot import "a"', None),
        (javascript("await new Promise(() => {})"), "the program awaits a promise", None),
        (
            javascript("export default {fetch() { null.x }}", input={}),
            "handler_error: TypeError",
            "at fetch (main.js:1:",
        ),
    ],
)
def test_a_failure_names_its_cause_and_place(server, call, error, trace):
    result = interpret(server, call)
    assert result["error"].startswith(error)
    if trace is None:
        assert result["stderr"] == ""
    else:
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
