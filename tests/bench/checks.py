"""`fixrunner check`, against testing both sides by hand, and its hunks against full runs."""

import itertools
import json
from datetime import datetime

from tests.bench.measuring import BUILD, QUIET_NPM, as_long, call, medians, timed
from tests.e2e.harness import make_diff, write_files

MODULES = 10
TESTS_EACH = 200
# Each test does a millisecond or two of work.
PRELUDE = """\
const test = require("node:test");
const assert = require("node:assert");
const work = () => require("node:crypto").pbkdf2Sync("a", "b", 4000, 32, "sha256");
"""


def source(number, negative):
    return f"exports.step{number} = function (x) {{\n  return x < 0 ? {negative} : x + 1;\n}};\n"


def tests(number):
    cases = "".join(
        f'test("case {x}", () => assert.equal(step{number}({x}), work() && {x + 1}));\n'
        for x in range(TESTS_EACH)
    )
    return f'{PRELUDE}const {{ step{number} }} = require("../src/m{number}.js");\n{cases}'


def with_new_tests(numbers):
    new = 'test("negative", () => assert.equal(step{}(-5), -1));\n'
    return {f"test/m{n}.test.js": tests(n) + new.format(n) for n in numbers}


BASE = {
    "package.json": json.dumps({"name": "steps", "scripts": {"test": "node --test"}}),
    **{f"src/m{n}.js": source(n, 0) for n in range(MODULES)},
    **{f"test/m{n}.test.js": tests(n) for n in range(MODULES)},
    # Once `m0` changes, this needs `m4` to change too, though it names neither.
    "test/distant.test.js": PRELUDE
    + "const [a, b] = [0, 4].map((n) => require(`../src/m${n}.js`)[`step${n}`]);\n"
    + 'test("order", () => assert.ok(b(-5) <= a(-5)));\n',
}
ONE_HUNK = {"src/m1.js": source(1, -1), **with_new_tests([1])}
# New tests need four of them, an old and distant test needs one, and five are untested.
TEN_HUNKS = {f"src/m{n}.js": source(n, -1) for n in range(MODULES)} | with_new_tests(range(4))


def measure(scratch, rounds):
    base = write_files(scratch / "base", BASE)
    head = write_files(scratch / "head", BASE | ONE_HUNK)
    edits = itertools.count()

    def check(change, hunks):
        patch = scratch / "change.diff"
        patch.write_text(make_diff(BASE, change))
        argv = [BUILD / "bin/fixrunner", "check", base, "--patch", patch, "--json"]
        flags = ["--confirm", "0", "--hunks", str(hunks)]
        run = json.loads(call([*argv, *flags], FIXRUNNER_HOME=str(scratch / "home")))
        assert run["verdict"] == "fixed", run["message"]
        return run

    def check_new_base():
        (base / "src/version.js").write_text(f"exports.version = {next(edits)};\n")
        check(ONE_HUNK, 0)

    def by_hand():
        for side in (base, head):
            call(["npm", "test"], cwd=side, **QUIET_NPM)

    def check_known_base():
        (tested,) = (a for a in check(ONE_HUNK, 0)["attempts"] if a["phase"] == "initial_test")
        assert tested["cached"], "the base was tested again"

    tried = []

    def try_hunks():
        """Gives the time from the first trial's start to the last one's end."""
        run = check(TEN_HUNKS, 10)
        assert len(run["evidence"]["untested"]) == 5, run["evidence"]["hunks"]
        checks = [check for attempt in run["attempts"] for check in attempt["checks"]]
        trials = [check for check in checks if check["kind"] == "without_hunk"]
        tried.append(sum(trial["tests"]["passed"] + trial["tests"]["failed"] for trial in trials))
        start = min(datetime.fromisoformat(trial["command"]["startedAt"]) for trial in trials)
        end = max(datetime.fromisoformat(trial["command"]["finishedAt"]) for trial in trials)
        return (end - start).total_seconds()

    contestants = {
        "by hand": lambda: timed(by_hand),
        "new base": lambda: timed(check_new_base),
        "known base": lambda: timed(check_known_base),
        "hunks": try_hunks,
    }
    # Its work is slow, so it gets fewer rounds.
    took = medians(contestants, max(rounds // 3, 1), pause=0.2)
    both = took["by hand"]
    return [
        as_long("Check of a new base", took["new base"], "both sides by hand", both, 1),
        as_long("Check of a known base", took["known base"], "both sides by hand", both, 0.75),
        as_long("10 hunks", took["hunks"], "one full run by hand", both / 2, 3),
        as_long(
            "Tests run for them", max(tried), "the suite", MODULES * TESTS_EACH, 3, str, "many"
        ),
    ]
