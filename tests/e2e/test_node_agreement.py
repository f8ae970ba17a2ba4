"""Each JavaScript framework gives here what it gives by hand, and can run only some tests."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from agreement import assert_agrees, by_us, commit_all
from harness import write_files
from trials import output_of, story

PACKAGES = {
    "ava": "5.3.1",
    "c8": "9.1.0",
    "jest": "29.7.0",
    "mocha": "10.8.2",
    "tape": "5.9.0",
    "uvu": "0.5.6",
    "vitest": "2.1.9",
}
SCRIPTS = {
    "ava": "ava --tap ava/*.js",
    "jest": "NODE_OPTIONS=--no-warnings jest",
    "mocha": "c8 --check-coverage --lines 100 mocha --check-leaks --reporter json mocha",
    "node": "node --test --test-reporter ./events.js node/*.js",
    "tape": "tape 'tape/*.js'",
    "uvu": "uvu uvu",
    "vitest": "vitest run",
}

# What a test and its child can see of how they were started.
SURROUNDINGS = """
const { execSync } = require('child_process');
const seen = [process.argv, process.execArgv, process.env.NODE_OPTIONS, process.env.PATH];
seen.push(Object.keys(require.cache || {}), execSync('env').toString().match(/^NODE_.*/gm));
if (/scratch|--reporters/.test(seen) || 'mode' in {}) throw new Error(JSON.stringify(seen));
"""
CHECKS = {
    "checks.js": (
        "let tries = 0;\n"
        "const ran = (name) => () => { process.stderr.write(`ran ${name}\\n`); };\n"
        "exports.one = ran('one');\nexports.two = ran('two');\nexports.far = ran('far');\n"
        "exports.bad = () => {\n  throw new Error('bad');\n};\n"
        "exports.shaky = () => { if (++tries < 2) throw new Error('not yet'); };\n"
        f"exports.alone = () => {{{SURROUNDINGS}}};\n"
    )
}


def suite(name, head, body="c.{}", end="", more=""):
    """A file with four tests and a skipped one, and a file with one more."""
    head = f"const c = require('../checks.js');\n{head}\n"

    def calls(*checks):
        return "".join(f"test('{check} (a+b)', {body.format(check)});\n" for check in checks)

    skipped = f"test.skip('skipped', {body.format('bad')});\n"
    return {
        f"{name}/a.test.js": head + calls("one", "two", "bad", "alone") + skipped + more + end,
        f"{name}/b.test.js": head + calls("far") + end,
    }


NESTED_MOCHA = """
test('nests', function () {
  this.timeout(60000);
  require('child_process').execSync('node_modules/.bin/mocha mocha/b.test.js');
});
test('shaky', function () { this.retries(1); c.shaky(); });
"""
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS, "devDependencies": PACKAGES}),
    **CHECKS,
    **suite("ava", "const test = require('ava');", "(t) => {{ c.{}(); t.pass(); }}"),
    **suite("jest", "jest.retryTimes(1);", more="describe('in', () => it('shaky', c.shaky));\n"),
    **suite("mocha", "const test = it;", more=NESTED_MOCHA),
    **suite("node", "const test = require('node:test');"),
    **suite("tape", "const test = require('tape');", "(t) => {{ t.doesNotThrow(c.{}); t.end(); }}"),
    **suite("uvu", "const { test } = require('uvu');", end="test.run();\n"),
    **suite("vitest", "", more="test('shaky', { retry: 1 }, c.shaky);\n"),
    # The projects' own reporters, of which Jest's fails the run with a code of its own.
    "jest.config.js": "module.exports = { roots: ['jest'], reporters: ['./jest-reporter.js'] };\n",
    "jest-reporter.js": """module.exports = class {
      onRunComplete(_, all) {
        console.log(JSON.stringify(all));
        process.on('exit', () => process.reallyExit(7));
      }
    };""",
    "vitest.config.mjs": (
        "export default { test: { globals: true, dir: 'vitest', reporters: ['json'] } };\n"
    ),
    "events.js": """module.exports = async function* (events) {
      for await (const { type, data } of events) {
        const statuses = { 'test:pass': 'passed', 'test:fail': 'failed' };
        const status = data.skip ? 'skipped' : statuses[type];
        if (status) yield `${JSON.stringify([data.file, data.name, status])}\\n`;
        if (type === 'test:stderr') yield data.message;
      }
    };""",
}


def json_in(text):
    return json.JSONDecoder().raw_decode(text[re.search(r"(?m)^\{", text).start() :])[0]


def id_of(clone, file, *names):
    return " > ".join([str(Path(file).relative_to(clone)), *filter(None, names)])


def from_jest(clone, done):
    """Vitest's report has much the same form."""
    return {
        id_of(
            clone, file.get("testFilePath") or file["name"], *test["ancestorTitles"], test["title"]
        ): (test["status"].replace("pending", "skipped"))
        for file in json_in(done.stdout)["testResults"]
        for test in file.get("testResults") or file["assertionResults"]
    }


def from_mocha(clone, done):
    lists = {"passes": "passed", "failures": "failed", "pending": "skipped"}
    return {
        id_of(clone, test["file"], test["title"]): status
        for name, status in lists.items()
        for test in json_in(done.stdout)[name]
    }


def from_node(clone, done):
    events = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("["))
    return {id_of(clone, file, name): status for file, name, status in events}


def from_ava(_, done):
    points = re.findall(r"(?m)^(not )?ok \d+ - (\w) \u203a (.*?)( # SKIP)?$", done.stdout)
    return {
        f"ava/{file}.test.js > {name}": "failed" if failed else "skipped" if skip else "passed"
        for failed, file, name, skip in points
    }


def file_of(name):
    return "b.test.js" if name.startswith("far") else "a.test.js"


def from_tape(_, done):
    tests = re.findall(r"(?m)^# (?:SKIP (.*)|(.*\))\n(not )?ok)", done.stdout)
    return {
        f"tape/{file_of(name)} > {name or skip}": "skipped"
        if skip
        else "failed"
        if no
        else "passed"
        for skip, name, no in tests
    }


def from_uvu(_, done):
    """It prints a mark for each test that it runs, in order."""
    marks = re.findall("[\u2022\u2718]", done.stdout)
    return {
        f"uvu/{file_of(name)} > {name} (a+b)": "passed" if mark == "\u2022" else "failed"
        for name, mark in zip(("one", "two", "bad", "alone", "far"), marks, strict=True)
    }


READERS = {
    "ava": from_ava,
    "jest": from_jest,
    "mocha": from_mocha,
    "node": from_node,
    "tape": from_tape,
    "uvu": from_uvu,
    "vitest": from_jest,
}
each_framework = pytest.mark.parametrize("name", READERS)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return commit_all(write_files(tmp_path_factory.mktemp("repository"), FILES))


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """For all runs by hand."""
    folder = write_files(tmp_path_factory.mktemp("own"), {"package.json": FILES["package.json"]})
    subprocess.run(["npm", "install", "--prefer-offline"], cwd=folder, check=True)
    return folder / "node_modules"


@each_framework
def test_each_test_stands_as_it_does_by_hand(server, repository, modules, name):
    script = f"ln -s {modules} . && npm run {name}"

    run = assert_agrees(server, repository, script, READERS[name], "--test", f"npm run {name}")

    path = f"/api/runs/{run['id']}/attempts/{run['attempts'][1]['attemptNumber']}/tests"
    tests = {test["id"].split(" > ")[-1]: test for test in server.read(path)["tests"]}
    assert tests["alone (a+b)"]["status"] == "passed"
    assert not tests["one (a+b)"].get("retried")
    if name in ("jest", "mocha", "vitest"):
        assert tests["shaky"]["retried"]
        # The project's own reporter ran too.
        assert json_in(output_of(run, "initial_test"))


@each_framework
@pytest.mark.parametrize(
    ("only", "ran"), [("a.test.js > two (a+b)", "two"), ("b.test.js", "far")], ids=["id", "file"]
)
def test_only_the_tests_that_are_asked_for_run(server, repository, name, only, ran):
    flags = ("--test", f"npm run {name}", "--only", f"{name}/{only}")

    code, statuses, run = by_us(server, repository, *flags)

    assert statuses == {f"{name}/{file_of(ran)} > {ran} (a+b)": "passed"}, story(run)
    assert re.findall(r"ran (one|two|far)\b", output_of(run, "initial_test")) == [ran]
    assert code == (7 if name == "jest" else 0), story(run)
