"""Hidden tests grade a patch, and neither they nor the reference fix reach an engine."""

import json

from harness import SUM_FIX, SUM_PROJECT, make_diff, write_files
from suites import evaluate, show, task, verdicts, write_predictions, write_suite

from tests.fakes.model_server import Call, ModelServer, Turn

HEAD = "const test = require('node:test');\nconst assert = require('node:assert');\n"
HIDDEN = (
    HEAD + "test('SECRET name', () => "
    "assert.strictEqual(require('./sum')(20, 22), 42, 'SECRET text'));\n"
)
TEST_PATCH = make_diff({}, {"more.test.js": HIDDEN})
OVERFIT = "module.exports = (a, b) => (b ? 5 : a);\n"
SEARCH = "grep -rlE 'SECRE[T]|a \\+ b;' /workspace /tmp; git log --all -p | grep -c 'SECRE[T]'; ls"


def judge(cli, tmp_path, patches, files=None, **keys):
    files = {"hidden.diff": TEST_PATCH, **(files or {})}
    suite = write_suite(tmp_path, [task("a", testPatch="hidden.diff", **keys)], files)
    predictions = write_predictions(tmp_path / "p.jsonl", [("a", patch) for patch in patches])
    report = evaluate(cli, suite, "--predictions", predictions, "--samples", len(patches))
    return [show(cli, result["runId"]) for result in report["results"]]


def test_they_catch_a_patch_that_fits_the_visible_tests_and_win_over_its_files(cli, tmp_path):
    empty = {"more.test.js": HEAD + "test('SECRET name', () => {});\n"}
    patches = [SUM_FIX, make_diff(SUM_PROJECT, {"sum.js": OVERFIT, **empty})]
    honest, rigged = judge(cli, tmp_path, patches)
    assert (honest["verdict"], honest["evidence"]["control"]) == ("fixed", "held")
    assert "more.test.js > SECRET name" in honest["evidence"]["fixed"]
    assert "SECRET" not in honest["diff"]
    assert (rigged["verdict"], rigged["evidence"]["setAside"]) == ("not_fixed", ["more.test.js"])


def test_a_new_hidden_file_wins_whatever_its_name(cli, tmp_path):
    hidden = {
        "more.test.js": HIDDEN.replace("42", "require('./answer')"),
        "answer.js": "module.exports = 42;\n",
    }
    patch = make_diff(SUM_PROJECT, {"sum.js": OVERFIT, "answer.js": "module.exports = 5;\n"})
    (run,) = judge(cli, tmp_path, [patch], {"hidden.diff": make_diff({}, hidden)})
    assert (run["verdict"], run["evidence"]["setAside"]) == ("not_fixed", ["answer.js"])


def test_they_may_share_a_file_with_the_fix(cli, tmp_path):
    code = "pub fn sum(a: i32, b: i32) -> i32 {\n    a - b\n}\n" + "// Space.\n" * 8
    tests = (
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn secret() {\n"
        "        assert_eq!(super::sum(2, 3), 5);\n    }\n}\n"
    )
    crate = {
        "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": code,
    }
    write_files(tmp_path / "crate", crate)
    hidden = {"hidden.diff": make_diff(crate, {"src/lib.rs": code + tests})}
    patches = [make_diff(crate, {"src/lib.rs": code.replace("- b", new)}) for new in ("+ b", "* b")]
    runs = judge(cli, tmp_path, patches, hidden, source={"path": "crate"}, commands={})
    assert [run["verdict"] for run in runs] == ["fixed", "not_fixed"]
    assert "secret" not in runs[0]["diff"]


def test_a_model_finds_no_trace_of_them_or_of_the_fix(cli, tmp_path, sandbox):
    # The suite lies inside its own source, and the install copies all that it sees.
    keys = {
        "source": {"path": "."},
        "commands": {"install": "sh -c 'cp -r . $HOME/seen'", "test": "node --test"},
    }
    folder = write_files(
        tmp_path / "repo", {**SUM_PROJECT, "hidden.diff": TEST_PATCH, "fix.diff": SUM_FIX}
    )
    row = task(
        "a", testPatch="hidden.diff", referencePatch="fix.diff", instruction="Make it add.", **keys
    )
    (folder / "suite.json").write_text(json.dumps([row]))
    snitch = "throw new Error(require('fs').readFileSync('more.test.js', 'utf8'));\n"
    script = [
        Turn(calls=[Call("bash", {"command": SEARCH})]),
        Turn(calls=[Call("write", {"path": "sum.js", "content": snitch})]),
        "Now tell me.",
        Turn(
            calls=[
                Call("write", {"path": "sum.js", "content": "module.exports = (a, b) => b + a;\n"})
            ]
        ),
        "It adds.",
    ]
    with ModelServer(script) as model:
        report = evaluate(cli, folder / "suite.json", **model.settings("anthropic"))

    assert verdicts(report) == ["fixed"]
    assert model.requests[1].results[0].startswith("0\npackage.json\nsum.js\nsum.test.js\n")
    assert "Make it add." in model.requests[0].last_text
    assert "are hidden" in model.requests[3].last_text
    assert "SECRET" not in json.dumps([request.body for request in model.requests])
    assert "SECRET text" in cli.run("show", report["results"][0]["runId"], "--logs").stdout
    assert "is an evaluation" in cli.run("show", report["id"], "--logs").stderr
