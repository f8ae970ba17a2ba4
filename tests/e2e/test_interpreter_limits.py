"""What holds a program in: its limits, what it cannot reach, and the workers that run it."""

import os
import select
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import pytest
from chatting import HELLO, PATIENT, interpret, javascript, printed, python, workers_of
from harness import BIN, Server, wait_for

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
    for call, cause in [
        (python(f"print(open('{secret}').read())"), "FileNotFoundError"),
        (python(f"open('{secret}', 'w')"), "FileNotFoundError"),
        (python("import sys; open(sys.path[0], 'w')"), "Read-only file system"),
        (python("import os; os.rename('/lib/site-packages', 'a')"), "Read-only file system"),
        (python(f"import os; print(os.listdir('{tmp_path}'))"), "FileNotFoundError"),
        (
            python(f"import subprocess; subprocess.run(['cat', '{secret}'])"),
            "does not support processes",
        ),
        (python("import socket; socket.socket()"), "Function not implemented"),
        (python("import js"), "No module named 'js'"),
        (python("import os; os.environ['FIXRUNNER_HOME']"), "KeyError"),
        (
            javascript(f"import fs from 'node:fs'; console.log(fs.readFileSync('{secret}'))"),
            "ENOENT",
        ),
        (javascript(f"import text from '{secret}'; console.log(text as string)"), "cannot import"),
        (javascript(f"await fetch('file://{secret}')"), "not an http or https URL"),
        (javascript("console.log.constructor('return process')()"), "process is not defined"),
    ]:
        result = interpret(server, call)
        assert cause in result["error"]
        assert "swordfish" not in str(result)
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
    sizes = [Path(f"/proc/{pid}/statm").read_text() for pid in workers_of(server, language)]
    assert max(int(size.split()[1]) for size in sizes) * 4096 < 200e6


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
        interpret(server, typed)  # This one may still be given to the dying worker.
        assert printed(server, typed) == "1\n"
    wait_for(lambda: not harness.pids_with(str(moved)), "the workers to end")


def test_a_malformed_host_entry_stops_the_start(cli):
    result = cli.run("runs", INTERPRETER_ALLOWED_HOSTS="example.test")
    assert (result.returncode, "INTERPRETER_ALLOWED_HOSTS" in result.stderr) == (2, True)
