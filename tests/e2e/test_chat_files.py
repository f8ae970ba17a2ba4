"""Files in and out of a chat, through REST, gRPC and the command line."""

import base64
import json

import pytest
from chatting import Chat, interpret, javascript, python

from tests.fakes.model_server import ModelServer, Turn

MIB = 1 << 20
FROM_EXCEL = "city,m²\r\nZürich,3\r\nOslo,4\r\n".encode("utf-16")
ADD_UP = """import csv, json
rows = list(csv.DictReader(open("flats.csv")))
json.dump(sum(int(row["m²"]) for row in rows), open("sum.json", "w"))
print(rows[0]["city"])"""
READ_SUM = "import fs from 'node:fs'; console.log(fs.readFileSync('sum.json', 'utf8'))"


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    with Chat(tmp_path_factory.mktemp("home"), "anthropic") as running:
        yield running


def encoded(name, content):
    return {"name": name, "base64": base64.b64encode(content).decode()}


def results_of(events):
    return [event for event in events if event["t"] == "tool_end"]


def test_files_pass_from_program_to_program_and_to_a_follow_up(chat):
    chat.script(Turn(calls=[python(ADD_UP), javascript(READ_SUM)]), "7.")
    files = [encoded("flats.csv", FROM_EXCEL)]
    events = chat.ask("How large?", files=files)
    wrote, read = results_of(events)
    assert (wrote["stdout"], wrote["files"]) == ("Zürich\n", [encoded("sum.json", b"7")])
    assert (read["stdout"], "files" in read) == ("7\n", False)
    asked, told = chat.model.requests
    assert '"flats.csv" (26 bytes) has 3 lines, and begins:\n| city,m²\n' in asked.last_text
    assert told.results[0].endswith('wrote "sum.json" (1 byte)')

    chat.script(Turn(calls=[javascript(READ_SUM)]), "7.")
    again = chat.ask("Sure?", history=events[-1]["history"], files=files + wrote["files"])
    assert results_of(again)[0]["stdout"] == "7\n"
    listed = chat.model.requests[0].last_text
    assert ("flats.csv" in listed, "sum.json" in listed, "Oslo" in listed) == (True, True, False)

    chat.script(Turn(calls=[python("import os; print(os.listdir())")]), "None.")
    assert results_of(chat.ask())[0]["stdout"] == "[]\n"


def test_one_program_gets_its_files_byte_for_byte_up_to_the_limit(chat):
    code = "open('out', 'wb').write(open('a.csv', 'rb').read()); print(len(open('b').read()))"
    rest = 16 * MIB - len(FROM_EXCEL)
    files = [encoded("a.csv", FROM_EXCEL), {"name": "b", "text": "x" * rest}]
    result = interpret(chat.server, python(code, files=files))
    assert (result["stdout"], result["files"]) == (f"{rest}\n", [encoded("out", FROM_EXCEL)])

    request = {
        "program": {"language": "LANGUAGE_PYTHON", "code": "print(open('a').read())"},
        "files": [{"name": "a", "content": "aGk="}],
    }
    answer = chat.server.grpcurl("fixrunner.v1.Chat/InterpretWithFiles", request)
    assert json.loads(answer.stdout)["stdout_text"] == "hi\n"


def test_bad_files_are_refused_before_the_model_is_called(chat):
    chat.script()
    empty = {"name": "a", "text": ""}
    for more, status, words in [
        ({"files": {"a": ""}}, 400, "list"),
        ({"files": [{"name": "a"}]}, 400, "`text` or `base64`"),
        ({"files": [{"name": "a", "base64": "?"}]}, 400, "not Base64"),
        ({"files": [{**empty, "name": "../a"}]}, 400, "cannot name a file"),
        ({"files": [empty, empty]}, 400, "two files"),
        ({"files": [{**empty, "name": str(n)} for n in range(33)]}, 413, "32 files"),
        ({"files": [{**empty, "text": "x" * (16 * MIB + 1)}]}, 413, "16 MiB"),
        ({"history": "x" * 2 * MIB}, 413, "MAX_JSON_BYTES"),
        ({"other": [0] * MIB}, 413, "MAX_JSON_BYTES"),
    ]:
        answer = chat.server.request("POST", "/api/chat", {"prompt": "Go.", **more})
        assert (answer.status, words in answer.body.decode()) == (status, True), answer.body
    assert chat.model.requests == []


def test_the_command_saves_only_where_it_is_told_and_overwrites_nothing(cli, tmp_path):
    folder = tmp_path / "work"
    (folder / "out").mkdir(parents=True)
    (folder / "flats.csv").write_bytes(FROM_EXCEL)
    (folder / "out/sum.json").write_text("mine")
    draft = python("open('sum.json', 'w').write('draft')")
    with ModelServer([Turn(calls=[draft, python(ADD_UP)]), "7."] * 2) as model:

        def run(*flags):
            return cli.run("chat", *flags, "Sum?", cwd=folder, **model.settings("openai"))

        unsaved = run("-f", "flats.csv")
        saved = run("--file", "flats.csv", "--save-to", "out")
        for flags, words in [
            (["-f", "none.csv"], "No such file"),
            (["-f", "out"], "Is a directory"),
            (["-f", "/dev/zero"], "16 MiB"),
            (["--save-to", "flats.csv"], "cannot save to"),
        ]:
            refused = run(*flags)
            assert (refused.returncode, words in refused.stderr) == (2, True), refused.stderr
    assert "nothing is saved without --save-to\n│ sum.json, 1 B\n" in unsaved.stderr
    assert (saved.returncode, "Saved out/sum-2.json" in saved.stderr) == (0, True)
    assert {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.json")} == {
        "out/sum.json": "mine",
        "out/sum-2.json": "7",
    }
