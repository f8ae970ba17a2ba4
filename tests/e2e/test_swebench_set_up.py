"""The environment that a SWE-bench row gets with no image."""

from harness import write_files
from json_lines import jsonl
from suites import evaluate, show
from swebench_rows import calc_row

SCRIPT = """#!/bin/bash
set -uxo pipefail
source /opt/miniconda3/bin/activate
git checkout HEAD test_calc.py
: '>>>>> Start Test Output'
python3 -m unittest -v test_calc
: '>>>>> End Test Output'
git checkout HEAD test_calc.py
"""
# Dated bytecode is used as it is: Python would write it anew if it were stale.
CHECKS_PACKAGE = """import os
import six

assert six.__version__ == "1.16.0"
assert os.path.getmtime(six.__cached__) == os.path.getmtime(six.__file__)
"""


def test_rows_get_the_packages_of_their_date_and_share_them(cli, tmp_path):
    files = {"requirements.txt": "six\n", "conftest.py": CHECKS_PACKAGE}
    row = calc_row(tmp_path / "repos/calc", **files, **{"test_other.py": "raise SystemExit\n"})
    rows = [
        {**row, "instance_id": day, "created_at": f"2023-06-{day}T10:00:00Z"}
        for day in ("01", "02")
    ]
    write_files(tmp_path, {"rows.jsonl": jsonl(rows)})
    flags = ("--predictions", "gold", "--repos", "repos", "--jobs", 1, "--confirm", 0)
    report = evaluate(cli, "rows.jsonl", *flags, cwd=tmp_path)
    assert [one["verdict"] for one in report["results"]] == ["fixed", "fixed"]
    run = show(cli, report["results"][1]["runId"])
    assert (run["asOf"], run["only"]) == ("2023-06-02T10:00:00Z", ["test_calc.py"])
    assert run["toolchains"][0]["version"].startswith("3.11.")
    copies = cli.home.glob("workspaces/snapshots/*/files/home/.venv/lib/*/*/six.py")
    assert [copy.stat().st_nlink for copy in copies if copy.stat().st_nlink > 1] == [2, 2]


def test_a_script_gives_the_test_command_and_keeps_the_controls(cli, tmp_path):
    row = {
        **calc_row(tmp_path / "repos/calc"),
        "instance_id": "one",
        "install": "",
        "eval_script": SCRIPT,
        "log_parser": "parse_log_django",
        "FAIL_TO_PASS": ["test_spaces (test_calc.Words.test_spaces)"],
        "PASS_TO_PASS": [],
    }
    write_files(tmp_path, {"rows.jsonl": jsonl([row])})
    flags = ("--predictions", "gold", "--repos", "repos")
    [result] = evaluate(cli, "rows.jsonl", *flags, cwd=tmp_path)["results"]
    assert (result["verdict"], result["resolvedBySwebenchRules"]) == ("fixed", True)
    assert show(cli, result["runId"])["evidence"]["control"] == "held"
