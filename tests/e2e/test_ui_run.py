"""The page of a run, in a browser."""

import os
import re
import signal

from browsing import expect_verdict, fill_in_zip, inspect, open_run, panel, run_id_of
from harness import SUM_FIX, SUM_PROJECT, Server, make_diff
from playwright.sync_api import expect
from rest_helpers import NO_SUCH_ID, PRINT_AND_HANG, SUM_COMMANDS, only_test, run_ids, upload

from tests.fakes.model_server import Call, ModelServer, Turn

MARKUP = "<img src=x onerror=document.title='ran'><b>bold</b>"
COUNT_FOR_EVER = only_test("node", "-e", "let n = 0; setInterval(() => console.log(`${++n}`), 150)")

MANY_TESTS = """
const test = require('node:test');
const assert = require('node:assert');
const sum = require('./sum');
for (let n = 0; n < 5000; n++) {
  test(`case ${n}`, () => {
    console.log(`\\x1b[32mchecked\\x1b[0m the sum for case ${n} of five thousand`);
    assert.strictEqual(sum(n, n % 10 ? 0 : 1), n % 10 ? n : n + 1);
  });
}
"""


def stdout(page):
    return page.get_by_role("group", name="stdout")


def expect_count_to_go_on(page):
    """The live log grows, and has each number once."""
    expect(stdout(page)).to_be_visible()
    expect(stdout(page)).to_contain_text(str(int(stdout(page).inner_text().split()[-1]) + 10))
    numbers = [int(word) for word in stdout(page).inner_text().split()]
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def test_cancel_and_run_again(page, server):
    first = open_run(page, server, source=upload(server), commands=PRINT_AND_HANG)
    expect(stdout(page)).to_have_text("up")
    inspect(page, "run-live")
    cancel = page.get_by_role("button", name="Cancel")
    cancel.press("Enter")
    expect_verdict(page, "Cancelled")
    expect(cancel).to_be_focused()
    page.reload()
    expect(stdout(page)).to_have_text("up")

    # The second click on the spot meets something else, as if that had taken the button's place.
    page.get_by_role("button", name="Run again").evaluate("""(button) => {
      for (const target of [button, button.previousElementSibling])
        target.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
    }""")
    expect(page).not_to_have_url(re.compile(first))
    assert run_ids(server, "limit=2") == [run_id_of(page), first]
    cancel.press("Enter")
    expect_verdict(page, "Cancelled")


def test_a_live_log_survives_a_reload_and_a_dropped_connection(page, server):
    open_run(page, server, source=upload(server), commands=COUNT_FOR_EVER)
    expect_count_to_go_on(page)
    page.reload()
    expect_count_to_go_on(page)

    with page.expect_request(re.compile(r"events\?after=[1-9]")):
        os.kill(server.pid_of("gateway"), signal.SIGKILL)
        expect(page.get_by_text(re.compile("Reconnecting|cannot be reached"))).to_be_visible()
    expect_count_to_go_on(page)
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    page.get_by_role("button", name="Cancel").click()
    expect_verdict(page, "Cancelled")


def test_markup_stays_text_and_colour_shows(page, server):
    test = f"require('node:test')(`{MARKUP}`, () => {{ throw new Error(`{MARKUP}`); }});"
    noise = f"console.error(`\\x1b[31mred\\x1b[0m {MARKUP}`); process.exit(1);"
    files = {"a.test.js": test, "noise.js": noise}
    patch = make_diff(files, {"<b>.js": f"// {MARKUP}\n"})
    source = upload(server, files)

    open_run(page, server, source=source, commands=SUM_COMMANDS, patch=patch)
    expect_verdict(page, "Not fixed")
    for name in ("Verdict", "Timeline", "Tests", "Diff"):
        expect(panel(page, name)).to_contain_text(MARKUP[:20])
    expect(panel(page, "Diff")).to_contain_text("<b>.js")
    assert page.locator("main img").count() == 0
    inspect(page, "run-not-fixed")

    open_run(page, server, source=source, commands=only_test("node", "noise.js"), engine="none")
    log = page.get_by_role("group", name="stderr")
    expect(log).to_have_text(f"red {MARKUP}")
    expect(log.get_by_text("red", exact=True)).to_have_css("color", "rgb(184, 33, 47)")
    assert log.locator("img, b").count() == 0


def test_a_timeout_is_marked(page, server):
    request = {"commands": PRINT_AND_HANG, "timeouts": {"test": 1}, "engine": "none"}
    open_run(page, server, source=upload(server), **request)
    expect(page.get_by_role("button", name="Tests before")).to_contain_text("timed out")


def test_five_thousand_tests_and_full_logs_make_a_small_page(page, server):
    source = upload(server, {**SUM_PROJECT, "sum.test.js": MANY_TESTS})
    open_run(page, server, source=source, commands=SUM_COMMANDS, patch=SUM_FIX, confirm=0)
    expect(expect_verdict(page, "Fixed")).to_contain_text(re.compile(r"(?<![\d,])500 fixed"))
    tests = panel(page, "Tests")
    expect(tests.get_by_role("radio", name="4,500 passing")).to_be_attached()

    step = page.get_by_role("button", name="Tests before")
    expect(step).to_contain_text("truncated")
    step.click()
    stdout(page).scroll_into_view_if_needed()
    expect(stdout(page).get_by_text("fail 500")).to_be_in_viewport()
    assert page.locator("*").count() < 2000

    page.get_by_label("Filter lines").fill("TRUNCATED AT")
    expect(stdout(page)).to_have_text(re.compile(r"^\[output truncated at 200000 bytes"))
    tests.get_by_label("Filter tests").fill("case 4999")
    expect(tests.get_by_role("img", name="passed after")).to_have_count(1)


def test_a_models_transcript(page, tmp_path):
    script = [
        Turn("Let me look at the code.", calls=[Call("bash", {"command": "cat sum.js"})]),
        Turn(calls=[Call("read", {"path": "missing.js"})]),
        Turn(calls=[Call("edit", {"path": "sum.js", "old": "a - b", "new": "a + b"})]),
        f"It subtracted. {MARKUP}",
    ]
    with ModelServer(script) as model, Server(tmp_path, **model.settings("anthropic")) as server:
        form = fill_in_zip(page, server)
        expect(form.get_by_role("radio", name="Model")).to_be_checked()
        form.get_by_label("Instruction").fill("Make it add.")
        form.get_by_role("button", name="Start run").click()
        expect_verdict(page, "Fixed")
        page.reload()

        transcript = panel(page, "Transcript")
        expect(transcript).to_contain_text(f"It subtracted. {MARKUP}")
        expect(transcript).to_contain_text(re.compile(r"[1-9][\d,]* tokens in"))
        expect(transcript.get_by_role("button", name="read missing.js")).to_contain_text("error")
        expect(transcript.get_by_role("group", name="Input of edit")).to_have_text("a - ba + b")
        transcript.get_by_role("button", name="bash cat sum.js").click()
        expect(transcript.get_by_role("group", name="Result")).to_contain_text("module.exports")
        inspect(page, "run-model")
        transcript.get_by_role("button", name="Task").click()
        expect(transcript.locator("pre")).to_contain_text("Make it add.")
        with page.expect_download() as download:
            transcript.get_by_role("link", name="Trajectory").click()
        assert "ATIF" in download.value.path().read_text()


def test_an_agents_output(page, server):
    agent = "console.log('on it'); fs.writeFileSync('sum.js', 'module.exports = (a, b) => a + b')"
    form = fill_in_zip(page, server)
    form.get_by_role("radio", name="Agent").check()
    form.get_by_label("Which agent").select_option("codex")
    expect(form.get_by_text("NETWORK_AGENT_GRANTS=all")).to_be_visible()
    form.get_by_label("Which agent").select_option("A command of your own")
    form.get_by_label("Agent command").fill(f'node -e "{agent}"')
    form.get_by_role("button", name="Start run").click()
    expect_verdict(page, "Fixed")
    expect(page.get_by_role("group", name="Agent output")).to_have_text("on it")


def test_a_restart_shows_in_the_transcript(page, tmp_path):
    with Server(tmp_path) as server:
        agent = PRINT_AND_HANG["test"]
        open_run(page, server, source=upload(server), commands=SUM_COMMANDS, agent=agent)
        outputs = page.get_by_role("group", name="Agent output")
        expect(outputs).to_have_text(["up"])
        os.kill(server.pid_of("orchestrator"), signal.SIGKILL)
        expect(outputs).to_have_text(["up", "up"])
        transcript = panel(page, "Transcript")
        expect(transcript).to_contain_text("The run began again here: the orchestrator stopped")
        expect(transcript.get_by_text("Task", exact=True)).to_have_count(2)


def test_a_run_that_does_not_exist(page, server):
    page.goto(f"{server.url}/runs/{NO_SUCH_ID}")
    expect(page.get_by_role("heading", name="No such run")).to_be_visible()
