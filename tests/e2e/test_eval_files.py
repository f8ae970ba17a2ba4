"""Suites and predictions as people have them, and SWE-bench's files in both directions."""

import json

import pytest
from harness import SUM_FIX
from json_lines import jsonl
from suites import IDLE, all_runs, evaluate, prediction, task, verdicts, write_suite

ROWS = [task("a", referencePatch="fix.diff", note="ours"), task("b", testPatch=None)]
PREDICTIONS = [prediction("a", IDLE), prediction("b", SUM_FIX)]
BOM = "\ufeff"


@pytest.mark.parametrize(
    ("suite", "predictions"),
    [
        (BOM + "\r\n" + jsonl(ROWS).replace("\n", "\r\n \r\n"), BOM + jsonl(PREDICTIONS).rstrip()),
        (json.dumps(ROWS, indent=2), json.dumps(PREDICTIONS)),
        (
            "".join(json.dumps(row, indent=2) for row in ROWS),
            json.dumps({one["instance_id"]: one for one in PREDICTIONS}, indent=2),
        ),
    ],
    ids=["windows-lines", "arrays", "objects"],
)
def test_each_shape_reads_alike(server, tmp_path, suite, predictions):
    path = write_suite(tmp_path, [], {"suite.jsonl": suite, "p.json": predictions})
    report = evaluate(server.cli, path, "--predictions", tmp_path / "p.json", "--confirm", 0)
    assert verdicts(report) == ["not_fixed", "fixed"]


GOOD = jsonl([task("a")]) + "\n"


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        (GOOD + '{"id": "b",}\n', "suite.jsonl:3: not valid JSON: syntax error"),
        (GOOD + '{"id": "b"\n' + GOOD, "suite.jsonl:3: not valid JSON, as line 4 shows"),
        (GOOD + '{"id": "b', "suite.jsonl:3: not valid JSON"),
        (GOOD + GOOD, 'suite.jsonl:3: the id "a" is repeated from suite.jsonl:1'),
        (f"[\n{GOOD},\n{GOOD}]", 'suite.jsonl:5: the id "a" is repeated from suite.jsonl:2'),
        (f"[\n{GOOD}, [1]]", "suite.jsonl:4: a row must be a JSON object"),
        (GOOD + '{"id": "b"}', "suite.jsonl:3: source is required"),
        (jsonl([task("a", targets="x")]), "suite.jsonl:1: targets must be an array"),
        (jsonl([task("a", source={"path": "gone"})]), 'suite.jsonl:1: "gone" is no folder'),
        (jsonl([task("a", testPatch="gone.diff")]), "suite.jsonl:1: testPatch"),
        (jsonl([task("a", testPatch=SUM_FIX)]), "must be the path of a diff"),
        (jsonl([task("a", test_patch="fix.diff")]), 'must be spelt "testPatch"'),
        (jsonl([task("a", commands={"test": "a && b"})]), "suite.jsonl:1: commands.test"),
        (GOOD + jsonl([task("b", commands={"install": "no-such"})]), 'suite.jsonl:3: task "b"'),
        (
            jsonl([{"instance_id": "a", "repo": "o/n", "base_commit": "c", "FAIL_TO_PASS": "x"}]),
            "suite.jsonl:1: FAIL_TO_PASS must be",
        ),
        (jsonl([task("b")]), 'p.jsonl:1: the suite has no task "a"'),
        (GOOD.encode("utf-16"), "save it as UTF-8"),
        ("\n", "has no tasks"),
    ],
    ids=lambda value: "",
)
def test_a_bad_row_is_named_before_anything_runs(server, tmp_path, suite, message):
    write_suite(tmp_path, [], {"suite.jsonl": suite, "p.jsonl": jsonl(PREDICTIONS[:1])})
    before = all_runs(server.cli)
    result = server.cli.run("eval", "suite.jsonl", "--predictions", "p.jsonl", cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert all_runs(server.cli) == before


def test_of_a_repeated_prediction_the_last_is_judged_and_that_is_said(server, tmp_path):
    files = {"p.jsonl": jsonl([prediction("a", IDLE), prediction("a", SUM_FIX)])}
    write_suite(tmp_path, [task("a")], files)
    result = server.cli.run(
        "eval", "suite.jsonl", "--predictions", "p.jsonl", "--json", cwd=tmp_path
    )
    assert 'p.jsonl:2: "a" is repeated from p.jsonl:1' in result.stderr
    assert verdicts(json.loads(result.stdout)) == ["fixed"]


def test_tasks_that_are_no_rows_have_their_verdicts_in_swebench_files(server, tmp_path):
    patches = {"right": SUM_FIX, "idle": IDLE, "empty": None, "garbage": "Nothing.\n"}
    files = {"p.jsonl": jsonl(prediction(name, patch) for name, patch in patches.items())}
    names = [*patches, "absent"]
    suite = write_suite(tmp_path, [task(name) for name in names], files)
    flags = ["--predictions", "p.jsonl", "--out", "out", "--confirm", 0]
    report = evaluate(server.cli, suite, *flags, cwd=tmp_path)
    assert (report["swebench"], report["results"][0]["resolvedBySwebenchRules"]) == (None, None)
    summary = json.loads((tmp_path / f"out/candidate.{report['id']}.json").read_text())
    buckets = ("resolved", "unresolved", "empty_patch", "error", "incomplete")
    assert [summary[f"{bucket}_ids"] for bucket in buckets] == [[name] for name in names]
    idle = tmp_path / "out/logs/run_evaluation" / report["id"] / "candidate/idle/report.json"
    assert json.loads(idle.read_text())["idle"]["tests_status"]["FAIL_TO_PASS"]["failure"]
