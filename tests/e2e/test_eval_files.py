"""Suites and predictions as people have them, and SWE-bench's files in both directions."""

import json
import subprocess

import pytest
from harness import ROOT, SUM_FIX, make_diff, write_files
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


CALC = {
    "calc.py": "def words(text):\n    return text.split(' ')\n",
    "test_calc.py": "import calc\n\n\ndef test_one():\n    assert calc.words('a') == ['a']\n",
}
SPACES = """

import pytest


@pytest.mark.parametrize("text", ["a  b", "a b "])
def test_spaces(text):
    assert calc.words(text) == ["a", "b"]
"""
GOLD = make_diff(CALC, {"calc.py": "def words(text):\n    return text.split()\n"})
HALF = make_diff(CALC, {"calc.py": "def words(text):\n    return text.strip().split(' ')\n"})
READ_WITH_SWEBENCH = """
import json, sys
from swebench.harness.reporting import make_run_report
from swebench.harness.utils import get_predictions_from_file
ours = {one["instance_id"]: one for one in get_predictions_from_file("predictions.jsonl", "", "")}
make_run_report(ours, json.load(open(sys.argv[1])), sys.argv[2], report_dir="theirs")
"""


def commit(repo, files):
    write_files(repo, files)
    git = ["git", "-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_swebench_rows_go_in_and_its_own_package_reads_what_comes_out(cli, tmp_path):
    repo = tmp_path / "repos" / "owner__calc"
    row = {
        "repo": "owner/calc",
        "base_commit": commit(repo, {**CALC, "requirements.txt": "pytest\n"}),
        "problem_statement": "Runs of spaces give empty words.",
        "patch": GOLD,
        "test_patch": make_diff(CALC, {"test_calc.py": CALC["test_calc.py"] + SPACES}),
        "FAIL_TO_PASS": json.dumps(["test_calc.py::test_spaces[a"]),
        "PASS_TO_PASS": ["test_calc.py::test_one"],
    }
    commit(repo, {"calc.py": "words = str.split\n"})
    patches = {"right": GOLD, "half": HALF, "empty": None}
    rows = [{"instance_id": name, **row} for name in [*patches, "absent"]]
    given = {name: prediction(name, patch, "lab/model") for name, patch in patches.items()}
    write_files(tmp_path, {"rows.json": json.dumps(rows), "preds.json": json.dumps(given)})
    out = tmp_path / "out"
    flags = ["--predictions", tmp_path / "preds.json", "--repos", tmp_path / "repos", "--out", out]
    report = evaluate(cli, tmp_path / "rows.json", *flags, "--confirm", 0)
    assert verdicts(report) == ["fixed", "not_fixed", "no_patch", "no_patch"]

    python = ROOT / "build/tools/swebench/bin/python"
    subprocess.run(
        [python, "-c", READ_WITH_SWEBENCH, tmp_path / "rows.json", report["id"]],
        cwd=out,
        check=True,
    )
    name = f"lab__model.{report['id']}.json"
    theirs = json.loads((out / "theirs" / name).read_text())
    assert theirs == json.loads((out / name).read_text())
    assert (theirs["resolved_ids"], theirs["incomplete_ids"]) == (["right"], ["absent"])
    half = out / "logs/run_evaluation" / report["id"] / "lab__model/half/report.json"
    status = json.loads(half.read_text())["half"]["tests_status"]
    assert status["FAIL_TO_PASS"] == {"success": [], "failure": ["test_calc.py::test_spaces[a"]}
    assert status["PASS_TO_PASS"] == {"success": ["test_calc.py::test_one"], "failure": []}
