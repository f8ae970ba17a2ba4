"""The history, the token screen and what all pages share, in a browser."""

import re

from browsing import expect_verdict, inspect
from harness import SUM_FIX, Server
from playwright.sync_api import expect
from rest_helpers import PASS_AT_ONCE, PRINT_AND_HANG, SUM_COMMANDS, upload

FIRST_LOAD_BUDGET = 200_000


def test_the_history_is_live_filtered_and_paged(page, tmp_path):
    with Server(tmp_path) as server:
        page.goto(f"{server.url}/runs")
        expect(page.get_by_text("No runs yet")).to_be_visible()
        rows = page.locator("tbody tr")

        source = upload(server)
        oldest = server.start_run(source=source, commands=PASS_AT_ONCE)
        expect(rows).to_contain_text(["Already passing"])
        for _ in range(22):
            server.start_run(source={"type": "upload", "uploadId": "gone"})
        server.wait_run(server.start_run(source=source, commands=SUM_COMMANDS, patch="no diff"))
        server.wait_run(server.start_run(source=source, commands=SUM_COMMANDS, patch=SUM_FIX))
        server.start_run(source=source, commands=PRINT_AND_HANG)
        expect(rows).to_contain_text(["Running", "Fixed", "Patch rejected"])
        expect(rows).to_have_count(25)
        inspect(page, "history")

        page.get_by_role("link", name="Older").click()
        expect(rows).to_have_text([re.compile(oldest[:8])])
        page.get_by_role("link", name="Newer").click()
        expect(rows).to_have_count(25)
        page.get_by_role("radio", name="Passed").click()
        expect(page).to_have_url(f"{server.url}/runs?status=passed")
        page.reload()
        expect(rows).to_have_text([re.compile("Fixed"), re.compile("Already passing")])
        rows.last.click()
        expect_verdict(page, "Already passing")


def test_the_token_gate_keeps_the_url_and_returns_when_the_cookie_lapses(page, tmp_path):
    with Server(tmp_path, ACCESS_TOKEN="open sesame") as server:
        run_id = server.start_run(source=upload(server), commands=PRINT_AND_HANG)
        page.goto(f"{server.url}/runs/{run_id}")
        token = page.get_by_label("Access token")
        token.fill("open barley")
        token.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        inspect(page, "token")

        token.fill("open sesame")
        token.press("Enter")
        expect(page.get_by_role("group", name="stdout")).to_have_text("up")
        page.reload()
        cancel = page.get_by_role("button", name="Cancel")
        expect(cancel).to_be_visible()

        page.context.clear_cookies()
        expect(token).to_be_visible()


def test_two_servers_of_a_host_are_signed_in_to_and_out_of_apart(page, tmp_path):
    token, sign_out = page.get_by_label("Access token"), page.get_by_role("button", name="Sign out")
    with (
        Server(tmp_path / "a", ACCESS_TOKEN="first") as first,
        Server(tmp_path / "b", ACCESS_TOKEN="second") as second,
    ):
        for server in (first, second):
            page.goto(f"{server.url}/history")
            token.fill(server.token)
            token.press("Enter")
            expect(page).to_have_url(f"{server.url}/runs")
            expect(page.get_by_role("heading", name="History")).to_be_visible()
            # The field has left the page, and the focus has stayed in it.
            expect(page.locator("main")).to_be_focused()

        assert page.goto(f"{first.url}/no/such/page").status == 404
        expect(page.get_by_role("heading", name="No such page")).to_be_visible()
        inspect(page, "signed-in")
        page.set_viewport_size({"width": 320, "height": 600})
        expect(page.get_by_role("link", name="Evaluations")).to_be_in_viewport(ratio=0.99)
        sign_out.press("Enter")
        expect(token).to_be_visible()
        page.goto(second.url)
        expect(sign_out).to_be_visible()


def test_a_server_that_is_gone_is_said_to_be(page, tmp_path):
    with Server(tmp_path) as server:
        page.goto(f"{server.url}/runs")
        expect(page.get_by_text("No runs yet")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")


def test_the_keyboard_skips_to_the_content_and_sets_a_lasting_theme(page, server):
    page.goto(server.url)
    first_engine = page.get_by_role("combobox", name="Engine").first
    expect(first_engine).to_contain_text("Recorded fix")  # The samples can come after the form.
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(first_engine).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_each_pages_first_load_is_within_the_budget(browser, server):
    run_id = server.start_run(source=upload(server), commands=SUM_COMMANDS, patch=SUM_FIX)
    server.wait_run(run_id)
    for path, words in [("/", "Bring your own"), ("/runs", "Fixed"), (f"/runs/{run_id}", "Diff")]:
        with browser.new_context() as cold:
            page = cold.new_page()
            page.goto(server.url + path)
            expect(page.locator("main")).to_contain_text(words)
            sizes = page.evaluate("performance.getEntries().map((e) => e.transferSize ?? 0)")
        print(f"{path}: {sum(sizes)} bytes")
        assert 50_000 < sum(sizes) < FIRST_LOAD_BUDGET, path
