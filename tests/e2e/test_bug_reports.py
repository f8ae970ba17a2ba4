"""`fix --issue` and `--candidates`, with scripted models and agents."""

import json
import os
import shlex
import signal
import uuid

import pytest
from harness import SUM_PROJECT, Server, make_diff, phases, pids_with, wait_for, write_files
from repairing import repair
from reported_bug import (
    BUGGY,
    CALC,
    COMMANDS,
    EMPTY,
    FIXED,
    FLAGS,
    HALF_FIXED,
    NULL,
    REPORT,
    RIVALS,
    agent,
    suite_of,
    write,
)
from rest_helpers import upload
from suites import evaluate, show, task, verdicts, write_suite

from tests.fakes.model_server import Call, ModelServer, Turn


@pytest.fixture
def calc(tmp_path):
    return write_files(tmp_path / "calc", CALC)


def writes(**files):
    """A keyword such as bug_test names bug.test.js."""
    paths = {name.replace("_", ".") + ".js": text for name, text in files.items()}
    return Turn(calls=[Call("write", {"path": at, "content": text}) for at, text in paths.items()])


def resolve(cli, folder, words, *flags):
    return cli.fix(folder, "--issue", REPORT, "--agent", shlex.join(words), *FLAGS, *flags)


def test_a_model_is_told_why_and_gets_from_a_report_to_a_test_and_a_fix(cli, calc, tmp_path):
    write_files(calc, {"old.test.js": suite_of(unrelated="assert.equal(calc.mean([1]), 2)")})
    (tmp_path / "report").write_bytes(b"\xef\xbb\xbf" + REPORT.replace("\n", "\r\n").encode())
    script = [
        *(writes(bug_test=EMPTY.replace("mean(", "meen("), calc=FIXED), "A typo."),
        *(writes(bug_test=EMPTY), "It gives NaN."),
        *(writes(bug_test=EMPTY.replace(", 0)", ", NaN)")), "The test was wrong."),
        *(writes(bug_test=EMPTY, calc=HALF_FIXED), "It divided by zero."),
    ]
    flags = ["--issue-file", tmp_path / "report", "--markdown", tmp_path / "pr.md", "--apply"]
    run, requests = repair(cli, calc, script, *flags, *FLAGS, "--allow", "*.test.js")

    assert (run["verdict"], run["exitCode"], run["issue"]) == ("fixed", 0, REPORT)
    assert phases(run)[1:] == [
        ("reproduce", "failed"),
        ("reproduce", "passed"),
        ("after_patch", "passed"),
    ]
    assert run["changedFiles"] == ["bug.test.js", "calc.js"]
    assert ((calc / "bug.test.js").read_text(), (calc / "calc.js").read_text()) == (
        EMPTY,
        HALF_FIXED,
    )
    (shown,) = run["evidence"]["reproduction"]
    assert (shown["id"], shown["line"], shown["after"]) == ("bug.test.js > empty", 3, "passed")
    assert "NaN" in shown["before"]
    assert run["evidence"]["stillFailing"] == ["old.test.js > unrelated"]

    first, refusal, second, frozen = (requests[i].last_text for i in (0, 2, 4, 6))
    assert "Phase 1" in first and REPORT in first and "{" not in first.split("<report>")[0]
    assert "protected" not in requests[1].results[0]
    assert '"meen", which is not there' in refusal and 'the edits to "calc.js"' in refusal
    assert "Phase 2" in second and "bug.test.js > empty" in second
    assert "unrelated" not in second + frozen
    assert "protected" in frozen
    description = (tmp_path / "pr.md").read_text()
    for part in ("**Issue**: `mean([])` gives NaN", "It divided by zero.", "passes with the fix"):
        assert part in description


# The last passes for a test of behaviour until the fix shows what it wants.
SOURCE = "require('fs').readFileSync(['calc', 'js'].join('.'), 'utf8')"
WRONG_TESTS = {
    "passes": ("assert.equal(calc.mean([2]), 2)", FIXED, "pass on the unchanged source"),
    "no import": ("assert.equal(mean([]), 0)", BUGGY + "global.mean = () => 0;", "nor imports"),
    "no load": ("}", FIXED, "does not load"),
    "marker": ("assert(calc.mended)", BUGGY + "exports.mended = true;", "merely defines"),
    "text": (f"assert.match({SOURCE}, /return 0/)", FIXED, "a comment changes their result"),
}


@pytest.mark.parametrize("kind", WRONG_TESTS)
def test_a_test_that_fails_for_the_wrong_reason_is_never_proof(cli, calc, kind):
    body, fix, why = WRONG_TESTS[kind]
    words = agent((write("bug.test.js", suite_of(bug=body)), write("calc.js", fix)))
    run = resolve(cli, calc, words, "--apply", "--confirm", "0")

    assert (run["verdict"], run["exitCode"]) == ("not_reproduced", 1)
    assert why in run["message"]
    assert not (calc / "bug.test.js").exists()


def test_the_data_that_a_test_names_is_kept_and_frozen(cli, calc):
    test = suite_of(empty="assert.equal(calc.mean(require('./rows.json')), 0)")
    words = agent(
        (
            write("bug.test.js", test) + "; " + write("rows.json", "[]\n"),
            write("calc.js", FIXED) + "; " + write("rows.json", "[0]\n"),
        )
    )
    run = resolve(cli, calc, words, "--apply", "--confirm", "0")

    assert run["verdict"] == "fixed" and "NaN" in run["evidence"]["reproduction"][0]["before"]
    assert (calc / "rows.json").read_text() == "[]\n"


def test_the_fix_that_passes_most_tests_wins_and_the_others_stay_readable(cli, calc):
    run = resolve(cli, calc, RIVALS, "--candidates", "3", "--confirm", "0")

    facts = [(c["verdict"], c["chosen"], c["otherTestsPassed"]) for c in run["candidates"]]
    assert facts == [("fixed", False, 0), ("fixed", True, 1), ("not_reproduced", False, 0)]
    assert run["diff"] == run["candidates"][1]["diff"] and "mean(null)" in run["diff"]
    assert "passes most" in run["message"]
    assert "|| 1" in cli.run("show", run["id"], "--candidate", "1", "--diff").stdout
    transcript = cli.run("show", run["id"], "--candidate", "3", "--transcript").stdout
    assert "I am 3" in transcript and "I am 2" not in transcript
    assert "Candidate 2 · Agent\nI am 2" in cli.run("show", run["id"], "--transcript").stdout


def test_without_an_issue_the_smallest_fix_wins(cli, project):
    small = SUM_PROJECT["sum.js"].replace("-", "+")
    words = agent(("", write("sum.js", "// Adds.\n" + small)), ("", write("sum.js", small)))
    words[2] = words[2].replace("reproduce) ;;", "reproduce) exit 9;;")
    run = cli.fix(project, "--agent", shlex.join(words), "--candidates", 2, "--confirm", 0, *FLAGS)

    assert [(c["verdict"], c["changedLines"]) for c in run["candidates"]] == [
        ("fixed", 3),
        ("fixed", 2),
    ]
    assert run["candidates"][1]["chosen"] and "Adds" not in run["diff"]


def test_one_budget_covers_all_candidates(cli, calc):
    script = [Turn(calls=[Call("read", {"path": "calc.js"})])] * 20
    flags = ["--issue", REPORT, "--candidates", 2, *FLAGS]
    run, requests = repair(cli, calc, script, *flags, MODEL_MAX_TURNS="5")

    assert run["verdict"] == "not_reproduced" and "MODEL_MAX_TURNS" in run["message"]
    assert len(requests) in (5, 6)  # Two may ask for the last turn at once.
    assert sum(c["usage"]["inputTokens"] for c in run["candidates"]) == run["usage"]["inputTokens"]


def test_hidden_tests_decide_a_suites_row_and_reach_no_engine(cli, tmp_path):
    write_files(tmp_path / "calc", CALC)
    hidden = make_diff({}, {"secret.test.js": NULL.replace("'null'", "'SECRET'")})
    row = {"source": {"path": "calc"}, "issue": REPORT}
    rows = [task("a", **row, testPatch="hidden.diff", only=["secret.test.js"]), task("b", **row)]
    suite = write_suite(tmp_path, rows, {"hidden.diff": hidden})
    words = agent((write("bug.test.js", EMPTY) + "; ls", write("calc.js", HALF_FIXED) + "; ls"))
    report = evaluate(cli, suite, "--agent", shlex.join(words), "--confirm", 0)

    assert (verdicts(report), report["invalid"]) == (["not_fixed", "fixed"], 0)
    run = show(cli, report["results"][0]["runId"])
    assert run["evidence"]["stillFailing"] == ["secret.test.js > SECRET"]
    assert run["changedFiles"] == ["bug.test.js", "calc.js"]
    transcript = cli.run("show", run["id"], "--transcript").stdout
    assert "calc.test.js" in transcript and "secret.test" not in transcript


def test_a_restart_keeps_the_frozen_tests(tmp_path):
    marker = f"slow-{uuid.uuid4()}"
    slow = Turn(calls=[Call("bash", {"command": f"sleep 999; : {marker}"})])
    script = [writes(bug_test=EMPTY), "NaN.", slow, writes(calc=FIXED), "Guarded."]
    with (
        ModelServer(script) as model,
        Server(tmp_path, **model.settings("openai"), LEASE_SECONDS="2") as server,
    ):
        source = upload(server, CALC)
        run_id = server.start_run(
            source=source, commands=COMMANDS, issue=REPORT, confirm=0, hunks=0
        )
        wait_for(lambda: pids_with(marker), "the second phase")
        os.kill(server.pid_of("orchestrator"), signal.SIGKILL)
        run = server.wait_run(run_id)

    assert (run["verdict"], run["restarts"], len(model.requests)) == ("fixed", 1, 5)
    assert "Phase 2" in model.requests[3].last_text
    assert run["changedFiles"] == ["bug.test.js", "calc.js"]


def test_what_cannot_work_is_refused_and_an_instruction_points_to_issue(cli, calc):
    for flags, stdin, why in [
        (["--issue-file", "-"], " \n", "--issue-file is empty"),
        (["--issue-file", "-"], "x" * 100_001, "at most 100000 bytes"),
        (["--issue", "a", "--issue-file", "-"], "b", "not both"),
        (["--issue", "a", "--engine", "none"], "", "--issue needs a model or an agent"),
        (["--issue", "a", "--max-attempts", "1"], "", "--max-attempts must be 2 or more"),
        (["--candidates", "9"], "", "--candidates must be from 1 to 8"),
        (["--issue-file", "-", *FLAGS], REPORT, "No model is configured"),
    ]:
        result = cli.run("fix", calc, *flags, stdin=stdin)
        assert result.returncode in (2, 3) and why in result.stderr, json.dumps(flags)

    run, requests = repair(cli, calc, [], "--instruction", REPORT, *FLAGS)
    assert (run["verdict"], requests) == ("already_passing", [])
    assert "--issue" in run["message"]
