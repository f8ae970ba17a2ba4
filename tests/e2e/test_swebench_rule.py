"""Our reading of SWE-bench's rule against the real package's, on generated logs with odd lines."""

import base64
import collections
import json
import os
import random
import subprocess

import real_swebench
from harness import BIN

LOGS = int(os.environ.get("SWEBENCH_RULE_LOGS", "1500"))
START, END = "+ : '>>>>> Start Test Output'", "+ : '>>>>> End Test Output'"
OTHER_PARSERS = [f"parse_log_{name}" for name in ("gotest", "cargo", "jest", "vitest", "tap")]
IDS = [
    *(
        "t.py::a",
        "t.py::B::c",
        "t.py::p[a b]",
        "t.py::p[a  c]",
        "t.py::p[a - d]",
        "t.py::q[x[1] y]",
    ),
    *("t.py::r[/tmp/x/y]", "t.py::r[//h/z]", "t.py::r[/a/*]", "t.py::s[1]x", "t.py::s]1["),
    *("t.py::m[MouseButton.LEFT]", "t.py::é[\u00a0ü]", "[2]", "[100%]", "test_a", "test_b[1]"),
    *("test_a (m.C)", "A docstring ... with dots.", "--version is equivalent to version"),
    "Applying sites.0002_alter_domain_unique...test_no_migrations (m.C)",
]
LISTED = [*IDS, "t.py::p[a", "t.py::p[", "t.py::q[x[1]", "t.py::r[/y]", "t.py::m[1]", "", "gone"]
STATUSES = ["PASSED"] * 8 + ["FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "ERROR:", "PASSEDx"]
PYTEST_LINES = [
    *["{status} {id}"] * 4,
    *("{status} {id} - why - not", "{status} - {id}", "{id} {status}", "{id} {status} [ 50%]"),
    *("\x1b[32m{status}\x1b[0m \x1b[1m{id}\x1b[0m", "{status}", "SKIPPED [2] t.py:3: no"),
]
LINES = {
    "django": [
        *["{id} ... ok"] * 4,
        *("{id} ... OK", "{id} ...  OK", "{id} ... FAIL", "{id} ... ERROR", "{id} ... skipped 'x'"),
        *(
            "{id} ... expected failure",
            "{id} ... printed",
            "ok",
            "okay",
            "FAIL: {id}",
            "ERROR: {id}",
        ),
        "{id} ... Testing against Django installed in '/x'\nno issues (0 silenced).\nok",
        "{id}\n... Internal Server Error: /a/\nok",
        "{id} ... System check identified no issues (0 silenced)\nok",
        "{id} ... {id} ... FAIL",
    ],
    "sympy": [
        *["{id} ok"] * 4,
        *("{id} F", "{id} E", "{id} f", "{id} ok    [OK]", "{id} slow ok", "___ a/t.py:{id} ___"),
        *(" a.py:{id} ", 'File "a.py:1", b.py:2 in c'),
    ],
    "gotest": ["--- PASS: {id} (0.1s)", "--- FAIL: {id} (a) (1s)", "--- SKIP: {id} (0s)"],
    "cargo": ["test {id} ... ok", "test  {id} ... FAILED", "test {id} ... ignored"],
    "jest": ["✓ {id}", "✓  {id}  (12 ms)", "✕ {id} (3s)", "○ skipped {id}"],
    "vitest": ["✓ {id}", "✓ {id} 12ms", "× {id} 3", "↓ {id} [skipped]"],  # noqa: RUF001
    "tap": ["ok 1 {id}", "ok 2 - {id} # SKIP", "not ok 3 {id}", "ok {id}"],
}
NOISE = ["", "no tests ran", "Tests:  3 total", "0 passing", "12 passing", "\x00", "# tests 1"]
RARE = [START, END, ">>>>> Tests Timed Out", "ERROR:root:x", ">>>>> Test Exit Code: 0", "FAIL:"]
SPACES = ["  ", "\t", "\x1c", "\x85", "\u00a0", "\u2003", "\u200b", "\r", "\f"]


def generate_line(rng, forms):
    pool = rng.choices([forms, NOISE, RARE], [90, 9, 1])[0]
    line = rng.choice(pool).format(id=rng.choice(IDS), status=rng.choice(STATUSES))
    space = rng.choice(SPACES)
    odd = [line.replace(" ", space, 1), space + line, line + space, line[: rng.randrange(40)]]
    return rng.choices([line, *odd], [16, 1, 1, 1, 1])[0]


def generate_case(rng, parser, repo):
    forms = LINES.get(parser.removeprefix("parse_log_"), PYTEST_LINES)

    def lines(*counts):
        return [generate_line(rng, forms) for _ in range(rng.choice(counts))]

    log = [*lines(0, 0, 2), START, *lines(0, 2, 6, 20), END, *lines(0, 0, 2)]
    log.append(f">>>>> Test Exit Code: {rng.choice([0, 0, 0, 1, -9, ''])}")
    if rng.random() < 0.03:
        log.remove(rng.choice([START, END]))
    list_all = rng.random() < 0.6
    row = {
        "repo": repo,
        "log_parser": parser,
        "eval_type": rng.choices(["pass_and_fail", "fail_only"], [4, 1])[0],
        "FAIL_TO_PASS": rng.sample(LISTED, len(LISTED) if list_all else rng.randrange(2)),
        "PASS_TO_PASS": rng.sample(LISTED, len(LISTED) if list_all else rng.randrange(2)),
        "list_all": list_all,
    }
    return row, rng.choices(["\n", "\r\n"], [9, 1])[0].join(log)


def our_grades(rows, logs):
    lines = []
    for row, log in zip(rows, logs, strict=True):
        given = {
            "repo": row["repo"],
            "logParser": "" if row["repo"] else row["log_parser"],
            "failOnly": row["eval_type"] == "fail_only",
            "failToPass": row["FAIL_TO_PASS"],
            "passToPass": row["PASS_TO_PASS"],
        }
        lines += [given, {"testOutput": base64.b64encode(log.encode()).decode()}]
    text = "".join(json.dumps(line) + "\n" for line in lines).encode()
    printed = subprocess.check_output(
        [BIN.parent / "tests/orchestrator/grading/grade_logs"], input=text
    )
    answers = [json.loads(line) for line in printed.splitlines()]
    return zip(answers[::2], answers[1::2], strict=True)


def outcome_of(report):
    if report is None:
        return "OUTCOME_ERROR"
    if not report["patch_successfully_applied"]:
        return "OUTCOME_INVALID_LOG"
    return "OUTCOME_RESOLVED" if report["resolved"] else "OUTCOME_UNRESOLVED"


def test_every_parser_and_the_rule_agree_with_the_real_package():
    by_repo, names = real_swebench.ask(real_swebench.parsers_of_python_repositories)
    kinds = [(parser, repo) for repo, parser in by_repo.items()]
    kinds += [(name, "") for name in names + OTHER_PARSERS]
    kinds += [("parse_log_django", ""), ("parse_log_sympy", "")] * 4
    rng = random.Random(1)
    cases = [generate_case(rng, *kinds[number % len(kinds)]) for number in range(LOGS)]
    rows, reports = zip(*real_swebench.ask(real_swebench.grade_logs, cases), strict=True)
    logs = [log for _, log in cases]

    for row, log, report, (grade, lists) in zip(
        rows, logs, reports, our_grades(rows, logs), strict=True
    ):
        context = f"{row['log_parser']}: {log!r}"
        assert grade["outcome"] == outcome_of(report), context
        for ours, theirs in (("failToPass", "FAIL_TO_PASS"), ("passToPass", "PASS_TO_PASS")):
            if ours in lists:
                expected = report["tests_status"][theirs]
                assert {"success": [], "failure": [], **lists[ours]} == expected, context
    outcomes = collections.Counter(map(outcome_of, reports))
    assert len(outcomes) == 4, outcomes
