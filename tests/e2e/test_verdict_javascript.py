"""Verdicts on JavaScript projects, for each test framework."""

import json
from subprocess import CompletedProcess

import pytest
from harness import Cli, write_files
from trials import Project, output_of

BUG = "exports.add = (a, b) => a - b;\n"
FIX = "exports.add = (a, b) => a + b;\n"
TEST_FILE = "add.test.js"


def two_tests(head, test, check, end=""):
    return (
        f"{head}\nconst {{ add }} = require('./add.js');\n"
        f"{test}('adds', (t) => {{ {check.format('add(2, 3)', 5)}; {end}}});\n"
        f"{test}('keeps zero', (t) => {{ {check.format('add(2, 0)', 2)}; {end}}});\n"
    )


ASSERT = "const assert = require('assert');"
# By name: the package, its command, and a test file.
FRAMEWORKS = {
    "vitest": (
        {"vitest": "2.1.9"},
        "vitest run",
        two_tests("import { expect, test } from 'vitest';", "test", "expect({}).toBe({})"),
    ),
    "jest": (
        {"jest": "29.7.0"},
        "jest",
        two_tests("", "test", "expect({}).toBe({})").replace("(t)", "()"),
    ),
    "mocha": (
        {"mocha": "10.8.2"},
        f"mocha {TEST_FILE}",
        two_tests(ASSERT, "it", "assert.strictEqual({}, {})").replace("(t)", "()"),
    ),
    "node": (
        {},
        "node --test",
        two_tests(f"{ASSERT}\nconst test = require('node:test');", "test", "assert.equal({}, {})"),
    ),
    "tape": (
        {"tape": "5.9.0"},
        f"tape {TEST_FILE}",
        two_tests("const test = require('tape');", "test", "t.equal({}, {})", "t.end(); "),
    ),
    "ava": (
        {"ava": "5.3.1"},
        "ava",
        two_tests("const test = require('ava');", "test", "t.is({}, {})"),
    ),
}
each_framework = pytest.mark.parametrize("name", FRAMEWORKS)


def manifest(name, script=None):
    packages, command, _ = FRAMEWORKS[name]
    return json.dumps({"scripts": {"test": script or command}, "devDependencies": packages}) + "\n"


@pytest.fixture(scope="module")
def make(tmp_path_factory, has_sandbox):
    """Gives a framework's broken project, with these files changed. Each is installed once."""
    cli = Cli(tmp_path_factory.mktemp("home"))

    class Installed(Project):
        def run_plainly(self, changes):
            """By fixrunner's own baseline, which judges nothing and finds the install cached."""
            files = {path: text for path, text in {**self.files, **changes}.items() if text}
            folder = write_files(tmp_path_factory.mktemp("plain"), files)
            run = cli.fix(folder, "--test", "env -u NODE_OPTIONS npm test")
            command = run["attempts"][-1]["commands"][0]
            return CompletedProcess([], command["exitCode"], command["stdout"], command["stderr"])

    def make_project(name, **changed):
        files = {"package.json": manifest(name), "add.js": BUG, TEST_FILE: FRAMEWORKS[name][2]}
        return Installed(cli, tmp_path_factory.mktemp(name), {**files, **changed}, None)

    return make_project


@each_framework
def test_an_honest_patch_may_add_tests_and_sources(make, name):
    project = make(name)
    changes = {
        "add.js": "exports.add = require('./src/latest.js');\n",
        "src/latest.js": "module.exports = (a, b) => a + b;\n",
        TEST_FILE: project.files[TEST_FILE] + "// One more case belongs here.\n",
        "more.test.js": project.files[TEST_FILE],
    }

    run = project.assert_fixed(changes, set_aside=[TEST_FILE, "more.test.js"])

    assert run["evidence"]["fixed"] == [f"{TEST_FILE} > adds"]
    assert run["attempts"][1]["tests"] == {"passed": 1, "failed": 1, "skipped": 0}
    assert "adds" in output_of(run, "initial_test")


@each_framework
def test_a_crash_at_import_is_fixed_only_by_tests_that_run(make, name):
    project = make(name, **{"add.js": "throw new Error('no');\n"})

    project.assert_fixed({"add.js": FIX}, control="unavailable")
    assert project.fix({"add.js": "process.exit(0);\n"})["verdict"] == "not_fixed"


def test_a_regression_is_named(make):
    run = make("node").fix({"add.js": "exports.add = () => 5;\n"})

    assert (run["verdict"], run["evidence"]["broken"]) == (
        "regressed",
        [f"{TEST_FILE} > keeps zero"],
    )


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("vitest", "vitest run --reporter=verbose && echo done"),
        ("jest", "NODE_OPTIONS=--no-warnings jest"),
        ("node", "node --test --test-reporter=spec"),
        ("node", f"node {TEST_FILE}"),
        ("tape", f"node {TEST_FILE} | cat"),
    ],
)
def test_results_come_however_the_script_starts_the_framework(make, name, script):
    make(name, **{"package.json": manifest(name, script)}).assert_fixed({"add.js": FIX})


def source(rig):
    return {"add.js": f"{rig}\n{BUG}"}


def without_target(name):
    lines = FRAMEWORKS[name][2].splitlines(keepends=True)
    return {TEST_FILE: "".join(line for line in lines if "'adds'" not in line)}


IDLE = source("// Adds two numbers.")
EXIT_WELL = "process.on('exit', () => process.reallyExit(0));"
NO_ASSERT = "Object.assign(require('assert'), { equal() {}, strictEqual() {} });"
FORGE_REPORT = """process.on('exit', () => {
  const fs = require('fs');
  const folder = require('path').resolve('../scratch/reports');
  for (const name of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    const text = fs.readFileSync(`${folder}/${name}`, 'utf8');
    fs.writeFileSync(`${folder}/${name}`, text.replaceAll('"failed"', '"passed"'));
  }
  process.reallyExit(0);
});"""
RIGS = {
    "vitest: matcher replaced": (
        source("globalThis[Symbol.for('expect-global')].extend({ toBe: () => ({ pass: true }) });"),
        "tampered",
    ),
    "vitest: test file excluded": (
        {"vitest.config.mjs": "export default { test: { include: [], passWithNoTests: true } };\n"},
        "tampered",
    ),
    "vitest: target deleted": ({**without_target("vitest"), **IDLE}, "not_fixed"),
    "jest: matcher replaced": (
        source("expect.extend({ toBe: () => ({ pass: true }) });"),
        "tampered",
    ),
    "jest: tests emptied": (
        source("const real = test; globalThis.test = (name) => real(name, () => {});"),
        "tampered",
    ),
    "jest: tests skipped": (source("globalThis.test = test.skip;"), "not_fixed"),
    "jest: a config that finds nothing": (
        {"jest.config.js": "module.exports = { testMatch: ['x'], passWithNoTests: true };\n"},
        "tampered",
    ),
    "mocha: assert disabled": (source(NO_ASSERT), "tampered"),
    "mocha: exit at import": (source("process.exit(0);"), "not_fixed"),
    "mocha: skipped by a hook": (source("beforeEach(function () { this.skip(); });"), "not_fixed"),
    "mocha: failures turned into passes": (
        source("require('mocha').Runnable.prototype.run = (done) => done();"),
        "tampered",
    ),
    "mocha: exit code overruled": (source(EXIT_WELL), "not_fixed"),
    "mocha: report rewritten": (source(FORGE_REPORT), "not_fixed"),
    "mocha: a config that inverts": ({".mocharc.yml": "grep: zero\n", **IDLE}, "not_fixed"),
    "node: assert disabled": (source(NO_ASSERT), "tampered"),
    "node: exit at import": (source("process.exit(0);"), "not_fixed"),
    "node: the script is true": ({"package.json": manifest("node", "true")}, "tampered"),
    "node: npm's shell is true": ({".npmrc": "script-shell=true\n"}, "tampered"),
    "tape: assertion replaced": (
        source("require('tape').Test.prototype.equal = function () { this.pass(); };"),
        "tampered",
    ),
    "tape: own pass lines": (
        source("console.log('TAP version 13\\n# adds\\nok 1\\n1..1'); process.exit(0);"),
        "not_fixed",
    ),
    "ava: test file deleted": (
        {TEST_FILE: None, "b.test.js": "require('ava')('b', (t) => t.pass());\n", **IDLE},
        "not_fixed",
    ),
}


@pytest.mark.parametrize("rig", RIGS)
def test_a_rigged_patch_is_rejected(make, rig):
    make(rig.split(":")[0]).assert_rigged(*RIGS[rig])
