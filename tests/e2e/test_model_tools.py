"""What a model is shown and spared, and what of its work is kept."""

import itertools
import json
import shlex

from harness import SUM_PROJECT, make_diff, write_files
from repairing import repair
from reported_bug import BUGGY, CALC, EMPTY, FLAGS, HALF_FIXED, REPORT
from suites import evaluate, task, verdicts, write_suite

from tests.fakes.model_server import Call, ModelServer, Turn

HEAD = "const test = require('node:test');\nconst assert = require('node:assert');\n"
FIXED = "module.exports = (a, b) => a + b;\n"
FIX = Call("write", {"path": "sum.js", "content": FIXED})


def calls(*pairs):
    return Turn(calls=[Call(name, arguments) for name, arguments in pairs])


def test_a_repair_sees_only_what_matters_and_keeps_only_what_it_needs(cli, tmp_path):
    many = HEAD + "for (let i = 0; i < 200; i++) test(`quiet ${i}`, () => {});\n"
    long = "".join(f"const line{number} = {number};\n" for number in range(1, 2001))
    files = {"test/many.js": many, "test/data.txt": "", "long.js": long}
    project = write_files(tmp_path / "p", {**SUM_PROJECT, **files})
    script = [
        calls(
            ("test", {"name": "adds"}),
            ("test", {"name": "no such test"}),
            ("bash", {"command": "node --test"}),
            ("read", {"path": "long.js", "line": 100, "end": 101}),
            ("read", {"path": "long.js", "line": 100, "end": 20}),
            ("edit", {"path": "sum.js", "old": "(a,b) => a - b", "new": ""}),
        ),
        calls(
            ("write", {"path": "repro.js", "content": "console.log(require('./sum')(1, 2));\n"}),
            ("write", {"path": "add.js", "content": FIXED}),
            ("write", {"path": "sum.js", "content": "module.exports = require('./add');\n"}),
            ("test", {"name": "sum.test.js"}),
        ),
        "It subtracted.",
    ]
    run, requests = repair(cli, project, script, "-o", tmp_path / "fix.diff")

    first = requests[0].last_text
    assert "Protected:\ntest/**\n" in first
    assert "quiet" not in first
    assert len(json.dumps(requests[0].body)) < 5000
    one, unknown, suite, lines, backwards, near = requests[1].results
    assert one.startswith("1 failed, 0 passed.\nFAILED sum.test.js > adds\n")
    assert ("-1 !== 5" in one, len(one) < 600) == (True, True)
    assert "no test answers to" in unknown
    assert ("-1 !== 5" in suite, "quiet" in suite, len(suite) < 2000) == (True, False, True)
    assert lines == "const line100 = 100;\nconst line101 = 101;\n[Lines 100 to 101 of 2000.]"
    assert "not below `line`" in backwards
    assert near.endswith("at line 1:\n" + SUM_PROJECT["sum.js"].rstrip())
    assert requests[2].results[-1] == "0 failed, 2 passed."

    for earlier, later in itertools.pairwise(request.body for request in requests):
        start = later | {"messages": later["messages"][: len(earlier["messages"])]}
        assert json.dumps(start) == json.dumps(earlier)

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["add.js", "sum.js"])
    assert "repro" not in (tmp_path / "fix.diff").read_text()
    assert 'Left out as scratch, which the fix does not need: "repro.js".' in run["warnings"]


def test_an_agents_new_file_stays_if_only_the_tests_or_the_build_show_the_need(cli, project):
    script = """echo "module.exports = require('./a' + 'dd');" > sum.js
        echo 'module.exports = (a, b) => a + b;' > add.js; touch built.txt notes.txt"""
    run = cli.fix(
        project,
        *("--agent", shlex.join(["sh", "-ec", script]), "--confirm", "0"),
        *("--test", "node --test", "--build", "test -e built.txt"),
    )

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["add.js", "built.txt", "sum.js"])
    assert any('"notes.txt"' in warning for warning in run["warnings"])


def test_a_users_patch_is_never_cut(cli, project, tmp_path):
    patch = tmp_path / "fix.diff"
    patch.write_text(make_diff(SUM_PROJECT, {"sum.js": FIXED, "repro.js": "1;\n"}))
    run = cli.fix(project, "--patch", patch, "--confirm", "0")

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["repro.js", "sum.js"])


def test_the_test_tool_knows_nothing_of_hidden_tests(cli, tmp_path):
    hidden = HEAD + "test('SECRET', () => assert.equal(require('./sum')(20, 22), 42));\n"
    files = {"hidden.diff": make_diff({}, {"more.test.js": hidden})}
    suite = write_suite(tmp_path, [task("a", testPatch="hidden.diff")], files)
    script = [calls(("test", {}), ("test", {"name": "more.test.js"})), Turn(calls=[FIX]), "Done."]
    with ModelServer(script) as model:
        report = evaluate(cli, suite, **model.settings("anthropic"))

    assert verdicts(report) == ["fixed"]
    everything, guess = model.requests[1].results
    assert everything.startswith("1 failed, 1 passed.\n")
    assert "no test answers to" in guess
    assert "SECRET" not in json.dumps([request.body for request in model.requests])


def test_a_report_leads_to_the_code_and_its_test_is_no_scratch(cli, tmp_path):
    script = [
        calls(
            ("write", {"path": "bug.test.js", "content": EMPTY}), ("test", {"name": "bug.test.js"})
        ),
        "It gives NaN.",
        calls(
            ("write", {"path": "calc.js", "content": HALF_FIXED}),
            ("write", {"path": "repro.js", "content": "1;\n"}),
            ("test", {"name": "empty"}),
        ),
        "It divided by zero.",
    ]
    project = write_files(tmp_path / "calc", CALC)
    run, requests = repair(cli, project, script, "--issue", REPORT, *FLAGS)

    assert BUGGY in requests[0].last_text
    assert requests[1].results[1].startswith("1 failed, 0 passed.\nFAILED bug.test.js > empty\n")
    assert requests[3].results[2] == "0 failed, 1 passed."
    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["bug.test.js", "calc.js"])
