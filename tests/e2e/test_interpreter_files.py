"""The files that a program is given, and those that it writes."""

import base64
import gzip

import pytest
from chatting import PATIENT, interpret, javascript, printed, python
from harness import Server

MIB = 1 << 20
SALES = [{"name": "sales é.csv", "text": "x,y\n1,3\n2,5\n"}]
IMPORT_FS = 'import fs from "node:fs";'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With one worker of each language, so that each program follows the last."""
    with Server(tmp_path_factory.mktemp("home"), **PATIENT, INTERPRETER_WORKERS="1") as running:
        yield running


def files_of(result):
    return {file["name"]: base64.b64decode(file["base64"]) for file in result.get("files", [])}


def written(server, call):
    result = interpret(server, call)
    assert result["error"] is None, result
    return files_of(result)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        (python("print(open('sales é.csv').read().split())"), "['x,y', '1,3', '2,5']"),
        (python("import glob; print(glob.glob('*.csv'))"), "['sales é.csv']"),
        (
            python(
                "import numpy as np\n"
                "x, y = np.loadtxt('sales é.csv', delimiter=',', skiprows=1, unpack=True)\n"
                "print(np.polyfit(x, y, 1).round(9))"
            ),
            "[2. 1.]",
        ),
        (javascript(f"{IMPORT_FS} console.log(fs.readdirSync('.'))"), "[ 'sales é.csv' ]"),
        (javascript(IMPORT_FS + "console.log(`${fs.readFileSync('./sales é.csv')}`[2])"), "y"),
        (
            javascript(
                "import {readFile} from 'fs/promises';"
                "console.log((await readFile('sales é.csv', 'utf8')).length)"
            ),
            "12",
        ),
    ],
)
def test_a_file_that_is_only_read_does_not_come_back(server, call, output):
    make = python if call.arguments["language"] == "python" else javascript
    result = interpret(server, make(call.arguments["code"], files=SALES))
    assert (result["stdout"], result["error"], files_of(result)) == (output + "\n", None, {})


@pytest.mark.parametrize(
    ("make", "write", "look"),
    [
        (
            python,
            r"""import os
os.makedirs("a/b")
open("a/b/sales é.csv", "wb").write(b"\0\xff")
open("sales é.csv", "a").write("3,7")
open("/tmp/..\\x\n\u202e", "w")
open("gone", "w").close()
os.remove("gone")
os.chdir("a")
1 / 0""",
            "import os; print(len(os.listdir() + os.listdir('/tmp')), os.getcwd() == '/work')",
        ),
        (
            javascript,
            IMPORT_FS
            + r"""fs.mkdirSync("a/b", {recursive: true});
fs.writeFileSync("a/b/sales é.csv", new Uint8Array([0, 255]));
fs.appendFileSync("sales é.csv", "3,7");
fs.writeFileSync("/tmp/..\\x\n\u202e", "");
fs.writeFileSync("gone", "");
fs.unlinkSync("gone");
null.x""",
            IMPORT_FS
            + "console.log(fs.readdirSync('.').length + fs.readdirSync('/tmp').length, 'True')",
        ),
    ],
)
def test_files_come_back_under_safe_names_and_are_then_gone(server, make, write, look):
    result = interpret(server, make(write, files=SALES))
    assert result["error"].startswith(("ZeroDivisionError", "TypeError: cannot read"))
    assert files_of(result) == {
        ".._x__": b"",
        "sales é-2.csv": b"\0\xff",
        "sales é.csv": b"x,y\n1,3\n2,5\n3,7",
    }
    assert printed(server, make(look)) == "0 True\n"


def test_inode_numbers_tell_nothing_of_the_last_program(server):
    look = python("import os; print(*(os.stat(path).st_ino for path in ('/', '.', '/lib')))")
    first = printed(server, look)
    assert len(set(first.split())) == 3
    written(server, python("open('a', 'w')"))
    assert printed(server, look) == first


def test_files_left_open_are_finished(server):
    code = "import gzip\na = open('a', 'w'); a.write('1')\nb = gzip.open('b', 'wt'); b.write('2')"
    files = written(server, python(code))
    assert (files["a"], gzip.decompress(files["b"])) == (b"1", b"2")


def test_the_standard_library_finds_a_file_system(server):
    code = """import helper, pathlib, shutil, sqlite3, tempfile
with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as scratch:
    scratch.write(b"1")
    with sqlite3.connect(f"{folder}/a.db") as database:
        database.execute(f"create table t as select {helper.number}")
    shutil.copy2(f"{folder}/a.db", "b.db")
pathlib.Path("b.db").rename("c.db")
print(sqlite3.connect("c.db").execute("select * from t").fetchall())"""
    result = interpret(server, python(code, files=[{"name": "helper.py", "text": "number = 7"}]))
    assert (result["stdout"], list(files_of(result))) == ("[(7,)]\n", ["c.db"])


@pytest.mark.parametrize(
    ("call", "sizes"),
    [
        (python("for n in range(33): open(str(n), 'w')"), [0] * 32),
        (
            python(f"open('a', 'wb').write(bytes({16 * MIB})); b = open('b', 'w'); b.write('1')"),
            [16 * MIB, 0],
        ),
        (python("f = open('a', 'wb', 0); f.seek(2**40); f.write(b'1')"), [0]),
        (
            python(
                "import tempfile\nkept = [tempfile.TemporaryFile() for _ in range(3)]\n"
                f"for file in kept: file.write(bytes({6 * MIB}))"
            ),
            [],
        ),
        (javascript(IMPORT_FS + "for (let n = 0; ; n++) fs.writeFileSync(`${n}`, '')"), [0] * 32),
    ],
)
def test_a_write_past_a_limit_fails_and_names_it(server, call, sizes):
    result = interpret(server, call)
    assert "may write 32 files, of 16 MiB in all" in result["error"]
    assert [len(content) for content in files_of(result).values()] == sizes
