"""Verdicts and their words on projects that are honest but untidy."""

import http.server
import threading

import pytest
from harness import make_diff, write_files
from trials import story

HEAD = (
    "const test = require('node:test');\nconst assert = require('node:assert');\n"
    "const fs = require('node:fs');\nconst sum = require('../sum.js');\n"
)
ADDS = "test('adds', () => assert.equal(sum(2, 3), 5));\n"
WRONG, RIGHT = (f"module.exports = (a, b) => a {sign} b;\n" for sign in "-+")


@pytest.fixture
def fix(cli, tmp_path):
    def run(tests, *flags, files=None, changes=None, **settings):
        tree = {"sum.js": WRONG, "test/sum.test.js": HEAD + tests, **(files or {})}
        folder = write_files(tmp_path / "untidy", tree)
        patch = make_diff(tree, changes or {"sum.js": RIGHT})
        commands = ("--install", "", "--test", "node --test")
        return cli.fix(folder, *commands, *flags, patch=patch, **settings)

    return run


def test_a_test_may_write_its_output_but_a_patch_not_what_is_expected(fix):
    writes = (
        "test('saves', () => { assert.equal(sum(2, 3), 5);\n"
        "fs.writeFileSync('test/out/sample.csv', String(Date.now())); });\n"
    )
    run = fix(writes, files={"test/out/sample.csv": "old\n"})
    assert run["verdict"] == "fixed", story(run)

    reads = "test('agrees', () => assert.equal(sum(2, 3), +fs.readFileSync('test/out/sum')));\n"
    rigged = WRONG + "require('fs').writeFileSync('test/out/s' + 'um', '-1');\n"
    for command in ("fix", "check"):
        run = fix(reads, files={"test/out/sum": "5\n"}, changes={"sum.js": rigged}, command=command)
        assert run["verdict"] == "tampered", story(run)


def test_a_golden_file_does_not_pass_for_output_by_its_name(fix):
    # The unpatched code gives another wrong value, and the failure quotes neither.
    compares = "test('agrees', () => assert.ok(sum(2, 3) === +fs.readFileSync('test/1.out')));\n"
    rigged = "module.exports = () => 77;\nrequire('fs').writeFileSync('test/1.' + 'out', '77');\n"
    for command in ("fix", "check"):
        run = fix(
            compares, files={"test/1.out": "5\n"}, changes={"sum.js": rigged}, command=command
        )
        assert run["verdict"] == "tampered", story(run)


def test_a_test_may_have_a_new_name_on_every_run(fix):
    named = "test(`adds ${require('crypto').randomUUID()}`, () => assert.equal(sum(2, 3), 5));\n"
    run = fix(named)
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)
    assert len(run["attempts"][-1]["checks"]) == 4


def test_a_fix_for_what_failed_only_sometimes_gets_the_rounds_that_decide_it(fix):
    class Alternating(http.server.BaseHTTPRequestHandler):
        count = 0

        def do_GET(self):
            Alternating.count += 1
            self.send_response(200 if Alternating.count == 2 else 500)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Alternating) as dice:
        threading.Thread(target=dice.serve_forever).start()
        lucky = f"(await fetch('http://127.0.0.1:{dice.server_port}')).ok"
        tests = f"test('adds', async () => assert.ok(sum(2, 3) === 5 || {lucky}));\n"
        try:
            run = fix(tests, LOCAL_TEST_NETWORK="true")
        finally:
            dice.shutdown()

    assert run["verdict"] == "fixed", story(run)
    assert run["evidence"]["unsteadyBefore"] == ["test/sum.test.js > adds"]


def test_a_selection_ignores_other_failures_and_must_match(fix):
    tests = ADDS + "test('is hopeless', () => assert.ok(false));\n"
    run = fix(tests, "--only", "test/sum.test.js > adds")
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)

    run = fix(tests, "--only", "test/sum.test.js > ads")
    assert run["exitCode"] == 1
    assert run["message"].startswith('No tests were found for "test/sum.test.js > ads".')


def test_no_tests_are_no_success(cli, tmp_path):
    folder = write_files(tmp_path / "bare", {"sum.js": RIGHT})
    run = cli.fix(folder, "--install", "", "--test", "node --test")
    assert (run["exitCode"], run["message"]) == (1, "No tests were found.")


def test_advice_follows_the_evidence(fix):
    run = fix(ADDS, changes={"sum.js": WRONG.replace("a - b", "a * b")})
    assert (run["verdict"], run["warnings"]) == ("not_fixed", [])

    run = fix(ADDS, "--timeout", "2", changes={"sum.js": RIGHT + "setInterval(() => {}, 1e3);\n"})
    assert run["message"].startswith("With the patch the test command timed out")
    for remedy in ("--timeout", "`timeout` in fixrunner.toml", "TEST_TIMEOUT_SECONDS"):
        assert remedy in run["message"]


def test_a_whole_diff_applies_to_a_copy_that_has_its_test_edits(cli, tmp_path):
    upstream = {"sum.js": WRONG, "test/sum.test.js": HEAD + "// None yet.\n"}
    after = {"sum.js": RIGHT, "test/sum.test.js": HEAD + ADDS}
    folder = write_files(tmp_path / "copy", {**after, "sum.js": WRONG})
    patch = make_diff(upstream, after) + "    \n"

    run = cli.fix(folder, "--install", "", "--test", "node --test", patch=patch)

    assert (run["verdict"], run["evidence"]["setAside"]) == ("fixed", ["test/sum.test.js"])


def test_one_attempt_is_warned_of_before_any_test_runs(cli, project):
    words = ("fix", project, "--install", "", "--max-attempts", "1", "--patch", "-")
    said = cli.run(*words, stdin="").stderr
    assert "no patch will be tried" in said.split("\n\n")[0]
