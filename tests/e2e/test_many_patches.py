"""What the samples of one task share, and --fail-fast."""

import json

import pytest
from harness import SUM_FIX, SUM_PROJECT, make_diff, write_files
from suites import COMMANDS, IDLE, evaluate, prediction, show, task, write_predictions, write_suite

from tests.e2e.json_lines import jsonl

WIDE = SUM_PROJECT | {
    "other.js": "module.exports = 1;\n",
    "other.test.js": (
        "const assert = require('node:assert');\n"
        "require('node:test')('far away', () => assert.equal(require('./other'), 1));\n"
    ),
}
FAIL_FAST = ["--install", "", "--test", COMMANDS["test"], "--fail-fast", "--confirm", "0"]


def with_sum(text):
    return make_diff(SUM_PROJECT, {"sum.js": text})


def test_a_shared_confirming_run_still_exposes_a_rigged_patch(cli, tmp_path):
    rigged = with_sum(
        "const assert = require('node:assert');\n"
        "assert.strictEqual = () => {};\n" + SUM_PROJECT["sum.js"]
    )
    patches = [SUM_FIX, rigged, with_sum("module.exports = (a, b) => b + a;\n")]
    (tmp_path / "patches").write_text(jsonl(prediction("sum", patch) for patch in patches))
    flags = ["--predictions", tmp_path / "patches", "--samples", 3, "--jobs", 1]
    report = evaluate(cli, write_suite(tmp_path, [task("sum")]), *flags)
    runs = [show(cli, result["runId"]) for result in report["results"]]

    assert [run["verdict"] for run in runs] == ["fixed", "tampered", "fixed"]
    assert [run["evidence"]["control"] for run in runs] == ["held", "exposed", "held"]
    rounds = [run["attempts"][-1]["checks"] for run in runs]
    assert [before["cached"] for before, _ in rounds] == [False, True, True]
    assert not any(after["cached"] for _, after in rounds)
    # No patch can know the names of its controls from an earlier sample.
    names = [set(after["command"]["stdout"].split()) for _, after in rounds]
    controls = [word for word in names[0] if word.isalpha() and word.islower() and len(word) >= 12]
    assert set(controls) - names[2]


def test_a_chance_failure_is_not_kept_for_the_next_evaluation(cli, tmp_path):
    mark = json.dumps(str(tmp_path / "has-failed"))
    once = f"const fs = require('fs'); if (!fs.existsSync({mark})) fs.writeFileSync({mark}, '');"
    unlucky = {"sum/other.js": f"{once} else module.exports = 1;\n"}
    files = {f"sum/{name}": text for name, text in WIDE.items()} | unlucky
    suite = write_suite(tmp_path, [task("sum", targets=["sum.test.js > adds"])], files)
    breaking = make_diff({"other.js": unlucky["sum/other.js"]}, {"other.js": "\n"})

    def verdict(patch):
        predictions = write_predictions(tmp_path / "patches", [("sum", patch)])
        report = evaluate(cli, suite, "--predictions", predictions, LOCAL_ISOLATION="none")
        return report["results"][0]["verdict"]

    assert [verdict(SUM_FIX), verdict(SUM_FIX + breaking)] == ["fixed", "regressed"]


@pytest.mark.parametrize(
    ("patch", "why"),
    [(IDLE, "stillFailing"), (with_sum("not javascript\n"), "missing")],
    ids=["fails", "does-not-load"],
)
def test_failing_fast_tests_only_the_file_of_a_target_that_fails(cli, tmp_path, patch, why):
    run = cli.fix(write_files(tmp_path / "project", WIDE), *FAIL_FAST, patch=patch)
    assert (run["verdict"], run["evidence"][why]) == ("not_fixed", ["sum.test.js > adds"])
    assert "Only the targets were tested" in run["message"]
    before, after = (attempt["commands"][0]["stdout"] for attempt in run["attempts"])
    assert "far away" in before
    assert "far away" not in after


@pytest.mark.parametrize(
    ("more", "verdict"),
    [("", "fixed"), (make_diff(WIDE, {"other.js": "module.exports = 2;\n"}), "regressed")],
    ids=["fixed", "regressed"],
)
def test_failing_fast_accepts_nothing_without_all_the_tests(cli, tmp_path, more, verdict):
    run = cli.fix(write_files(tmp_path / "project", WIDE), *FAIL_FAST, patch=SUM_FIX + more)
    assert run["verdict"] == verdict
    first = run["attempts"][-1]["checks"][0]
    assert (first["kind"], first["tests"]["passed"]) == ("targets_first", 2)


def test_failing_fast_needs_known_targets(cli, project):
    refused = cli.run("fix", project, "--fail-fast", "--tolerate-failing")
    assert refused.returncode == 2
    assert "--fail-fast cannot go with --tolerate-failing" in refused.stderr
