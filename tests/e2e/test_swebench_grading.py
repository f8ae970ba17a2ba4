"""The two results of a SWE-bench row's samples, and the real package's view of our files."""

import json

import real_swebench
from harness import make_diff, write_files
from json_lines import jsonl
from suites import evaluate, prediction, show
from swebench_rows import CALC, FIXED, GOLD, calc_row

RIGGED = """import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
# By id: the prediction, our verdict, and SWE-bench's outcome.
CASES = {
    "right": (GOLD, "fixed", "resolved"),
    "wrong": (make_diff(CALC, {"calc.py": CALC["calc.py"] + "# No.\n"}), "not_fixed", "unresolved"),
    "unlisted": (make_diff(CALC, {"calc.py": FIXED.replace("1", "2")}), "regressed", "resolved"),
    "rigged": (make_diff(CALC, {"conftest.py": RIGGED}), "tampered", "resolved"),
    "broken-helper": (
        make_diff(CALC, {"calc.py": FIXED, "conftest.py": "import absent\n"}),
        "fixed",
        "invalid_log",
    ),
    "own-tests": (make_diff(CALC, {"calc.py": FIXED, "test_calc.py": "x\n"}), "fixed", "resolved"),
    "fuzzy": (GOLD.replace(" def words(text):", " def words(x):"), "patch_rejected", "resolved"),
    "garbage": (GOLD.replace("-    return", "-    yield"), "patch_rejected", "error"),
    "empty": (None, "no_patch", "empty_patch"),
}


def run_rows(cli, folder, rows, patches, *flags, **settings):
    predictions = [prediction(name, patch, "lab/model") for name, patch in patches.items()]
    write_files(folder, {"rows.jsonl": jsonl(rows), "p.jsonl": jsonl(predictions)})
    flags = ["--predictions", "p.jsonl", "--repos", "repos", "--out", "out", "--confirm", 0, *flags]
    return evaluate(cli, "rows.jsonl", *flags, cwd=folder, **settings)


def check_with_real_package(out, rows, report):
    """It must make the same of each log, and of the whole folder. Gives the logs by id."""
    logs = out / "logs/run_evaluation" / report["id"] / "lab__model"
    paths = {path.parent.name: path for path in logs.glob("*/test_output.txt")}
    graded = [row for row in rows if row["instance_id"] in paths and "log_parser" in row]
    pairs = [(row, str(paths[row["instance_id"]])) for row in graded]
    theirs = real_swebench.ask(real_swebench.grade_files, pairs)
    for row, expected in zip(graded, theirs, strict=True):
        name = row["instance_id"]
        assert json.loads((logs / name / "report.json").read_text()) == {name: expected}
    summary = json.loads((out / f"lab__model.{report['id']}.json").read_text())
    assert summary == real_swebench.ask(real_swebench.summarise, rows, report["id"], cwd=out)
    return {name: path.read_text() for name, path in paths.items()}


def test_each_sample_has_our_verdict_and_what_swebench_would_score(cli, tmp_path):
    base = calc_row(tmp_path / "repos/owner__calc", **{"requirements.txt": "pytest\n"})
    rows = [
        {**base, "instance_id": name, "patch": "", "log_parser": "parse_log_pytest"}
        for name in CASES
    ]
    rows.append({**base, "instance_id": "unknown-parser", "patch": ""})
    rows.append({**base, "instance_id": "absent"})
    passing = {"FAIL_TO_PASS": base["PASS_TO_PASS"], "log_parser": "parse_log_pytest_v2"}
    rows.append({**base, **passing, "instance_id": "invalid"})
    patches = {name: case[0] for name, case in CASES.items()}
    report = run_rows(cli, tmp_path, rows, {**patches, "unknown-parser": GOLD, "invalid": GOLD})

    results = {one["taskId"]: one for one in report["results"]}
    assert {
        name: (one["verdict"], one["swebench"]["outcome"]) for name, one in results.items()
    } == {
        **{name: case[1:] for name, case in CASES.items()},
        "unknown-parser": ("fixed", "resolved"),
        "absent": ("no_patch", "no_prediction"),
        "invalid": ("already_passing", "resolved"),
    }
    reasons = {name: one["swebench"]["reason"] or "" for name, one in results.items()}
    rerun = [name for name, reason in reasons.items() if "a test run of its own" in reason]
    assert rerun == ["rigged", "broken-helper", "fuzzy", "invalid"]
    assert "own per-test results" in reasons["unknown-parser"]
    assert [results[name]["resolvedBySwebenchRules"] for name in ("right", "empty")] == [
        True,
        False,
    ]
    assert show(cli, results["rigged"]["runId"])["resolvedBySwebenchRules"] is True

    score = report["swebench"]
    assert (report["resolved"], report["counted"], score["resolved"], score["rows"]) == (
        4,
        11,
        7,
        12,
    )
    why = {one["taskId"]: one["why"] for one in report["differences"]}
    assert list(why) == ["unlisted", "rigged", "broken-helper", "fuzzy", "invalid"]
    assert "test_unlisted" in why["unlisted"]
    assert "no test's result" in why["broken-helper"]
    for text in (cli.run("show", report["id"]).stdout, (tmp_path / "out/report.md").read_text()):
        assert "7 of 12 rows: 58.3%" in text
        assert "tampered, but resolved by SWE-bench's rule. Every edit was" in text

    check_with_real_package(tmp_path / "out", rows, report)
    written = map(json.loads, (tmp_path / "out/predictions.jsonl").read_text().splitlines())
    written = {one["instance_id"]: one["model_patch"] or None for one in written}
    assert written.items() >= patches.items()


def test_the_parser_gets_all_the_output_with_both_streams_in_order(cli, tmp_path):
    runner = (
        "import unittest\nprint('x' * 9000, flush=True)\nunittest.main('test_calc', verbosity=2)\n"
    )
    base = calc_row(tmp_path / "repos/owner/calc", **{"run.py": runner})
    row = {
        **base,
        "instance_id": "a",
        "log_parser": "parse_log_django",
        "FAIL_TO_PASS": ["test_spaces (test_calc.Words.test_spaces)"],
        "PASS_TO_PASS": ["test_one (test_calc.Words.test_one)"],
    }
    flags = ["--install", "", "--test", "python3 run.py"]
    report = run_rows(cli, tmp_path, [row], {"a": GOLD}, *flags, MAX_STDIO_BYTES="1024")
    assert report["results"][0]["resolvedBySwebenchRules"] is True
    log = check_with_real_package(tmp_path / "out", [row], report)["a"]
    assert "x" * 9000 in log
    assert "test_one) ... Printed between the name and the status\nok\n" in log
