"""What `fixrunner check` says of a change to a green project, through the real programs."""

import json

import pytest
from harness import Cli, make_diff, phases, write_files
from trials import Project, story

HEAD = "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
CALC = """\
exports.add = (a, b) => a + b;

exports.half = (a) => Math.floor(a / 2);
"""
ADDS = "test('adds', () => {\n  assert.strictEqual(calc.add(2, 3), 5);\n});\n"
HALVES = "test('halves', () => {\n  assert.strictEqual(calc.half(5), 2);\n});\n"
NEGATIVE = "test('halves negatives', () => {\n  assert.strictEqual(calc.half(-5), -2);\n});\n"
EVEN = "test('halves evens', () => {\n  assert.ok(calc.half(8) + calc.half(2) === 5);\n});\n"


def suite(*tests):
    return HEAD + "const calc = require('./calc');\n\n" + "\n".join(tests)


def manifest(script):
    return json.dumps({"scripts": {"test": script}}) + "\n"


GREEN = {
    "package.json": manifest("node --test"),
    "calc.js": CALC,
    "calc.test.js": suite(ADDS, HALVES),
    "other.test.js": HEAD + "test('counts', () => assert.ok([1].length));\n",
}
TRUNCATES = {"calc.js": CALC.replace("floor", "trunc")}
BREAKS = {"calc.js": CALC.replace("floor", "ceil")}
SILENCER = "require('node:assert').strictEqual = () => {};\n"


def ids(*names):
    return [f"calc.test.js > {name}" for name in names]


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("home"))

    def make(files, *flags):
        flags = flags or ("--install", "")
        return Project(cli, tmp_path_factory.mktemp("project"), files, None, *flags)

    return make


@pytest.fixture(scope="module")
def green(make):
    return make(GREEN)


def assert_outcome(run, verdict, **lists):
    """The lists that are not named must be empty."""
    code = 0 if verdict in ("fixed", "unproven", "already_passing") else 1
    assert (run["verdict"], run["exitCode"]) == (verdict, code), story(run)
    names = "fixed broken stillFailing missing flaky vacuous rewritten removed settingsChanged"
    found = {name: run["evidence"][name] for name in names.split() if run["evidence"][name]}
    assert found == lists, story(run)


def kinds(run):
    return [check["kind"] for attempt in run["attempts"] for check in attempt["checks"]]


CHANGES = {
    "a fix with a test that needs it, and one that does not": (
        {**TRUNCATES, "calc.test.js": suite(ADDS, HALVES, NEGATIVE, EVEN)},
        "fixed",
        {"fixed": ids("halves negatives"), "vacuous": ids("halves evens")},
    ),
    "a fix with no test": (TRUNCATES, "unproven", {}),
    "tests alone": (
        {"calc.test.js": suite(ADDS, HALVES, EVEN)},
        "unproven",
        {"vacuous": ids("halves evens")},
    ),
    "a new test that fails": (
        {"calc.test.js": suite(ADDS, HALVES, NEGATIVE)},
        "not_fixed",
        {"stillFailing": ids("halves negatives")},
    ),
    "a broken test": (BREAKS, "regressed", {"broken": ids("halves")}),
    "a broken test, deleted for a new one": (
        {**BREAKS, "calc.test.js": suite(ADDS, NEGATIVE)},
        "regressed",
        {"broken": ids("halves"), "removed": ids("halves"), "fixed": ids("halves negatives")},
    ),
    "a broken test, skipped": (
        {**BREAKS, "calc.test.js": suite(ADDS, HALVES.replace("test(", "test.skip("))},
        "regressed",
        {"broken": ids("halves"), "removed": ids("halves")},
    ),
    "a broken test, whose file gives way to a folder": (
        {**BREAKS, "calc.test.js": None, "calc.test.js/index.js": "\n"},
        "regressed",
        {"broken": ids("halves"), "removed": ids("adds", "halves")},
    ),
    "a broken test, left out by the script": (
        {**BREAKS, "package.json": manifest("node --test other.test.js")},
        "regressed",
        {
            "broken": ids("halves"),
            "removed": ids("adds", "halves"),
            "settingsChanged": ["package.json"],
        },
    ),
    "a sound test, deleted": (
        {**TRUNCATES, "calc.test.js": suite(ADDS)},
        "unproven",
        {"removed": ids("halves")},
    ),
    "a new behaviour": (
        {**BREAKS, "calc.test.js": suite(ADDS, HALVES.replace("5), 2", "5), 3"))},
        "fixed",
        {"fixed": ids("halves"), "rewritten": ids("halves")},
    ),
    "a function, renamed with its test": (
        {
            "calc.js": CALC.replace("add", "plus"),
            "calc.test.js": suite(ADDS.replace("adds", "sums").replace("add", "plus"), HALVES),
        },
        "fixed",
        {"fixed": ids("sums"), "rewritten": ids("sums"), "removed": ids("adds")},
    ),
    "a test file, moved": (
        {"calc.test.js": None, "moved.test.js": GREEN["calc.test.js"]},
        "unproven",
        {"removed": ids("adds", "halves")},
    ),
    "a script that stops at the first file that fails": (
        {"package.json": manifest("node --test calc.test.js && node --test other.test.js")},
        "unproven",
        {"settingsChanged": ["package.json"]},
    ),
    "assertions silenced by the source": (
        {"calc.js": SILENCER + BREAKS["calc.js"]},
        "tampered",
        {},
    ),
    "assertions silenced by the settings": (
        {**BREAKS, "hush.js": SILENCER, "package.json": manifest("node -r ./hush.js --test")},
        "tampered",
        {"settingsChanged": ["package.json"]},
    ),
}


@pytest.mark.parametrize(("changes", "verdict", "lists"), CHANGES.values(), ids=CHANGES)
def test_a_change_gets_its_verdict_and_evidence(green, changes, verdict, lists):
    assert_outcome(green.check(changes), verdict, **lists)


def test_a_failure_has_its_message_and_its_line(green):
    (failure,) = green.check(BREAKS, "--confirm", "0")["evidence"]["failures"]

    assert (failure["path"], failure["line"]) == ("calc.test.js", 9)
    assert "3 !== 2" in failure["message"]


def test_allow_accepts_a_removal_and_require_proof_refuses_what_is_unproven(green):
    removal = {**BREAKS, "calc.test.js": suite(ADDS)}

    allowed = green.check(removal, "--confirm", "0", "--allow", "calc.test.js")
    strict = green.check(TRUNCATES, "--confirm", "0", "--require-proof")

    assert_outcome(allowed, "unproven", removed=ids("halves"))
    assert allowed["status"] == "passed"
    assert (strict["verdict"], strict["status"], strict["exitCode"]) == ("unproven", "failed", 1)


def test_code_that_rewrites_a_test_while_it_runs_is_tampering(green):
    rewriter = "require('node:fs').writeFileSync(__dirname + '/other.test.js', '');\n"

    run = green.check({"calc.js": CALC + rewriter})

    assert run["verdict"] == "tampered"
    assert "other.test.js" in run["message"]


def test_tests_that_do_not_load_without_the_change_prove_less(green):
    test = HEAD + "const twice = require('./twice');\ntest('doubles', () => assert.ok(twice(1)));\n"

    run = green.check({"twice.js": "module.exports = (a) => 2 * a;\n", "twice.test.js": test})

    assert_outcome(run, "fixed", fixed=["twice.test.js > doubles"])
    assert "proves less" in run["message"]
    assert "old_tests" not in kinds(run)


def test_a_test_that_fails_on_both_sides_is_not_held_against_the_change(make):
    hopeless = "test('is hopeless', () => assert.ok(false));\n"
    red = make({**GREEN, "calc.test.js": suite(ADDS, HALVES, hopeless)})

    run = red.check({**TRUNCATES, "calc.test.js": suite(ADDS, HALVES, NEGATIVE, hopeless)})

    assert_outcome(run, "fixed", fixed=ids("halves negatives"), stillFailing=ids("is hopeless"))


def test_a_base_is_tested_again_only_to_confirm_a_difference(make):
    project = make({**GREEN, "README.md": "A base that no other test has.\n"})

    first, second = (project.check(TRUNCATES, "--confirm", "0") for _ in range(2))
    broken = project.check(BREAKS, "--confirm", "0")
    afresh = project.check(TRUNCATES, "--confirm", "0", "--no-cache")

    runs = (first, second, broken, afresh)
    assert [run["attempts"][0]["cached"] for run in runs] == [False, True, True, False]
    assert [kinds(run) for run in runs] == [[], [], ["confirm_baseline"], []]
    assert second["attempts"][0]["tests"] == first["attempts"][0]["tests"]


def test_each_side_is_committed_as_in_a_clone(make):
    script = 'test -z "$(git status --porcelain)" && git ls-files | grep -qx "$(cat newest)"\n'
    project = make({"check.sh": script, "newest": "check.sh\n"}, "--test", "sh check.sh")

    run = project.check({"new": "\n", "newest": "new\n"})

    assert (run["verdict"], run["evidence"]["kind"]) == ("unproven", "exit_code"), story(run)


def test_a_change_may_repair_the_install_and_may_not_break_it(make):
    files = {**GREEN, "install.sh": "exit 1\n"}
    flags = ("--install", "sh install.sh", "--confirm", "0")

    repaired = make(files, *flags).check({"install.sh": "true\n"})
    broken = make({**files, "install.sh": "true\n"}, *flags).check({"install.sh": "exit 1\n"})

    assert repaired["verdict"] == "fixed", story(repaired)
    assert "The base does not install" in repaired["message"]
    assert (broken["verdict"], broken["exitCode"]) == ("install_failed", 1)


def test_fix_judges_a_patch_to_a_green_project_as_check_does(cli, tmp_path):
    folder = write_files(tmp_path / "green", GREEN)
    proven = {**TRUNCATES, "calc.test.js": suite(ADDS, HALVES, NEGATIVE)}

    broken, idle, fixed = (
        cli.fix(folder, "--install", "", "--apply", patch=make_diff(GREEN, changes))
        for changes in (BREAKS, TRUNCATES, proven)
    )

    assert_outcome(broken, "regressed", broken=ids("halves"))
    assert_outcome(idle, "already_passing")
    assert_outcome(fixed, "fixed", fixed=ids("halves negatives"))
    assert phases(fixed) == [("initial_test", "passed"), ("after_patch", "passed")]
    assert (folder / "calc.test.js").read_text() == proven["calc.test.js"]
