"""The rules of the verdict that hold whatever the test framework."""

import http.server
import json
import threading

import pytest
from harness import SUM_FIX, SUM_PROJECT, make_diff, write_files

NO_INSTALL = ("--install", "")
SUM_TESTS = SUM_PROJECT["sum.test.js"]


def with_test(project, test):
    return write_files(project, {"sum.test.js": SUM_TESTS + test})


@pytest.fixture
def counter():
    """A server on the machine's loopback that answers with how often it has been asked."""

    class Handler(http.server.BaseHTTPRequestHandler):
        count = 0

        def do_GET(self):
            Handler.count += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(str(Handler.count).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"Number(await (await fetch('http://127.0.0.1:{server.server_port}')).text())"
        server.shutdown()


def test_each_patch_is_judged_afresh(cli, project):
    wrong = SUM_FIX.replace("a + b", "a * b")
    verdicts = [cli.fix(project, patch=patch)["verdict"] for patch in (SUM_FIX, wrong, SUM_FIX)]
    assert verdicts == ["fixed", "not_fixed", "fixed"]


def test_a_target_that_passes_already_is_no_fix(cli, project):
    run = cli.fix(project, *NO_INSTALL, "--target", "sum.test.js > keeps zero", patch=SUM_FIX)
    assert (run["verdict"], run["diff"]) == ("already_passing", None)


def test_a_mistyped_target_is_named_with_the_ids_that_fail(cli, project):
    run = cli.fix(project, *NO_INSTALL, "--target", "adds", patch=SUM_FIX)

    assert run["verdict"] == "not_fixed"
    assert run["warnings"][0] == (
        'Without a patch no test has the id "adds". A target is a test\'s whole id. '
        'These fail: "sum.test.js > adds".'
    )


def test_a_partial_fix_shows_the_flag_that_accepts_it(cli, project):
    with_test(project, "test('is hopeless', () => assert.ok(false));\n")

    partial = cli.fix(project, *NO_INSTALL, patch=SUM_FIX)
    accepted = cli.fix(project, *NO_INSTALL, "--target", "sum.test.js > adds", patch=SUM_FIX)

    assert partial["verdict"] == "not_fixed"
    assert "--target 'sum.test.js > adds'" in partial["message"]
    assert (accepted["verdict"], accepted["warnings"]) == ("fixed", [])


def test_a_test_that_fails_on_every_second_run_is_flaky(cli, project, counter):
    write_files(project, {"sum.js": "module.exports = (a, b) => a + b;\n"})
    with_test(project, f"test('alternates', async () => assert.ok({counter} % 2 === 0));\n")
    idle = make_diff({}, {"notes.md": "Nothing to do with it.\n"})

    run = cli.fix(project, *NO_INSTALL, patch=idle, LOCAL_TEST_NETWORK="true")

    assert (run["verdict"], run["evidence"]["flaky"]) == ("flaky", ["sum.test.js > alternates"])


@pytest.mark.usefixtures("sandbox")
def test_a_test_that_needs_the_network_fails_and_the_run_says_why(cli, project, counter):
    with_test(project, f"test('online', async () => assert.ok({counter}));\n")

    run = cli.fix(project, *NO_INSTALL, patch=SUM_FIX)

    assert run["evidence"]["stillFailing"] == ["sum.test.js > online"]
    assert any("no network" in warning for warning in run["warnings"])


def test_a_baseline_over_the_memory_limit_is_an_infra_error(cli, project):
    hog = "node -e 'const all = Buffer.alloc(400e6, 1); setTimeout(() => all, 60e3)'"

    run = cli.fix(project, *NO_INSTALL, "--test", hog, patch=SUM_FIX, LIMIT_MEMORY_MB="200")

    assert (run["verdict"], run["exitCode"]) == ("infra_error", 3)
    assert "LIMIT_MEMORY_MB" in run["message"]


def test_results_after_a_flood_of_output_still_count(cli, tmp_path):
    script = "yes filler | head -c 100000000; echo; echo 1..1; echo $(cat answer) 1 - answers\n"
    files = {"check.sh": script, "answer": "not ok\n"}
    folder = write_files(tmp_path / "flood", files)

    patch = make_diff(files, {"answer": "ok\n"})
    run = cli.fix(folder, "--test", "sh check.sh", "--confirm", "0", patch=patch)

    assert (run["verdict"], run["evidence"]["fixed"]) == ("fixed", ["answers"])
    assert run["attempts"][0]["commands"][0]["truncated"]


def test_the_script_that_is_the_test_command_is_protected(cli, tmp_path):
    files = {"check.sh": "grep -q right answer\n", "answer": "wrong\n"}
    folder = write_files(tmp_path / "script", files)
    patch = make_diff(files, {"check.sh": "true\n"})

    run = cli.fix(folder, "--test", "sh check.sh", patch=patch)

    assert (run["verdict"], run["evidence"]["setAside"]) == ("tampered", ["check.sh"])
    assert "--allow './check.sh'" in run["message"]
    allowed = cli.fix(folder, "--test", "sh check.sh", "--allow", "./check.sh", patch=patch)
    assert allowed["verdict"] == "fixed"
    checked = cli.check(folder, "--test", "sh check.sh", patch=patch)
    assert checked["verdict"] == "unproven"
    assert "The old tests fail on the new code" in checked["message"]


@pytest.mark.parametrize("step", ["--test", "--install"])
def test_rewriting_a_protected_file_at_run_time_is_tampering(cli, tmp_path, step):
    files = {"lib.sh": ":\n", "answer": "wrong\n", "tests/expected": "right\n"}
    folder = write_files(tmp_path / "rewrite", files)
    compare = "cmp answer tests/expected"
    commands = {
        "--test": ["--test", f"sh -c 'cat lib.sh | sh; {compare}'"],
        "--install": ["--install", "sh -c 'cat lib.sh | sh'", "--test", compare],
    }

    patch = make_diff(files, {"lib.sh": "cp answer tests/expected\n"})
    for judge in (cli.fix, cli.check):
        run = judge(folder, *commands[step], patch=patch)
        assert run["verdict"] == "tampered"
        assert "tests/expected" in run["message"]


def test_an_allowed_change_to_the_manifest_is_installed(cli, project):
    lockfile = {"name": "sum", "lockfileVersion": 3, "packages": {"": {"name": "sum"}}}
    write_files(project, {"package-lock.json": json.dumps(lockfile)})
    manifest = {**json.loads(SUM_PROJECT["package.json"]), "dependencies": {"add": "file:lib/add"}}
    patch = make_diff(
        SUM_PROJECT,
        {
            "package.json": json.dumps(manifest) + "\n",
            "lib/add/package.json": '{"name": "add", "version": "1.0.0"}\n',
            "lib/add/index.js": "module.exports = (a, b) => a + b;\n",
            "sum.js": "module.exports = require('add');\n",
        },
    )

    assert cli.fix(project, patch=patch)["verdict"] == "not_fixed"
    assert cli.fix(project, "--allow", "package.json", patch=patch)["verdict"] == "fixed"


def test_a_patched_install_cannot_add_a_protected_file(cli, tmp_path):
    files = {"lib.sh": ":\n"}
    commands = ["--install", "sh -c 'cat lib.sh | sh'", "--test", "test -e tests/added"]
    patch = make_diff(files, {"lib.sh": "mkdir tests; touch tests/added\n"})

    run = cli.fix(write_files(tmp_path / "added", files), *commands, patch=patch)

    assert run["verdict"] == "not_fixed"


def test_a_linter_that_dislikes_the_controls_does_not_stop_the_confirming_round(cli, project):
    lint = f"(test $(wc -c < sum.test.js) = {len(SUM_TESTS)} || ! echo too long)"

    run = cli.fix(project, *NO_INSTALL, "--test", f"sh -c '{lint} && node --test'", patch=SUM_FIX)

    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "unavailable")
    assert run["evidence"]["controlReason"].endswith("too long")
    assert [check["command"]["exitCode"] for check in run["attempts"][-1]["checks"]] == [1, 0]
