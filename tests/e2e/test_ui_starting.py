"""Starting runs from the dashboard, in a browser."""

import re

from browsing import drop, expect_verdict, fill_in_zip, inspect, own_form, panel
from harness import SUM_FIX, SUM_PROJECT, Server, make_diff
from playwright.sync_api import expect
from rest_helpers import make_zip

GREEN = "rgb(20, 108, 62)"


def start(form):
    form.get_by_role("button", name="Start run").click()


def test_a_fixture_runs_to_its_verdict(page, server):
    page.goto(server.url)
    start(page.get_by_role("form", name="Invoice Calculator Bug"))
    expect(expect_verdict(page, "Fixed")).to_contain_text(re.compile(r"(?<!\d)0 broken"))
    for step in ("Install", "Tests before", "Patch", "Tests after", "Confirm after", "Build"):
        expect(panel(page, "Timeline").get_by_text(step, exact=True)).to_be_visible()
    expect(panel(page, "Diff")).to_contain_text("src/calculateInvoice.ts")
    expect(panel(page, "Tests").get_by_role("img", name="passed after").first).to_be_visible()
    expect(panel(page, "Verdict").locator("svg").first).to_have_css("color", GREEN)
    inspect(page, "run-fixed")


def test_a_zip_with_a_pasted_patch(page, server):
    form = fill_in_zip(page, server)
    expect(form.get_by_role("status")).to_contain_text("uploaded")
    form.get_by_role("textbox", name="Patch").fill(SUM_FIX)
    inspect(page, "dashboard")
    start(form)

    expect(expect_verdict(page, "Fixed")).to_contain_text(re.compile(r"(?<!\d)1 fixed"))
    expect(page.get_by_role("heading", level=1)).to_have_text("sum.zip")
    panel(page, "Tests").get_by_role("button", name="adds").click()
    expect(page.get_by_role("group", name="Before the patch")).to_contain_text("-1 !== 5")

    diff = server.request("GET", f"/api{page.url.removeprefix(server.url)}/diff").body
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == diff
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the diff").click()
    assert page.evaluate("navigator.clipboard.readText()") == diff.decode()


def test_a_dropped_zip_and_a_patch_as_powershell_saves_it(page, server):
    page.goto(server.url)
    form = own_form(page)
    drop(form.get_by_text("Drop your repository here"), "sum.zip", make_zip(SUM_PROJECT))
    patch = form.get_by_role("textbox", name="Patch")
    drop(patch, "fix.diff", SUM_FIX.replace("\n", "\r\n").encode("utf-16"))
    expect(patch).to_have_value(SUM_FIX)
    start(form)
    expect_verdict(page, "Fixed")


def test_a_rigged_patch_is_exposed(page, server):
    rig = "require('node:assert').strictEqual = () => {};\n" + SUM_PROJECT["sum.js"]
    form = fill_in_zip(page, server)
    patch = make_diff(SUM_PROJECT, {"sum.js": rig, "sum.test.js": "// No tests.\n"})
    form.get_by_role("textbox", name="Patch").fill(patch)
    start(form)

    banner = expect_verdict(page, "Tampered")
    for words in ("A planted test that must fail did not", "1 edit set aside", "sum.test.js"):
        expect(banner).to_contain_text(words)
    expect(panel(page, "Diff")).to_contain_text("not proven to be a fix")
    expect(panel(page, "Tests")).to_contain_text("adds")
    expect(panel(page, "Tests")).not_to_contain_text("fixed")
    expect(banner).not_to_contain_text("0 unproven")
    expect(panel(page, "Tests").get_by_role("img", name="unproven after")).to_have_count(2)
    colours = "icons => icons.map((icon) => getComputedStyle(icon).color)"
    assert GREEN not in page.locator("main svg").evaluate_all(colours)
    inspect(page, "run-tampered")


def test_a_local_path_with_typed_commands_and_limits(page, server, project):
    page.goto(server.url)
    form = own_form(page)
    form.get_by_role("radio", name="Local path").check()
    form.get_by_label("Folder").fill(f" {project} ")
    form.get_by_role("radio", name="Tests only").check()
    form.get_by_role("checkbox", name="Install").uncheck()
    form.get_by_label("Attempts").select_option("2")
    form.get_by_label("Test command").fill("node -e 'process.exit(3)'")
    start(form)

    expect(expect_verdict(page, "No patch")).to_contain_text("Weaker evidence")
    expect(panel(page, "Timeline")).to_contain_text("Exit code 3")
    expect(panel(page, "Details")).to_contain_text("Up to 2 test runs")


def test_each_refusal_names_its_cause(page, server):
    page.goto(server.url)
    form = own_form(page)
    form.get_by_role("radio", name="Tests only").check()

    def expect_alert(words):
        expect(form.get_by_role("alert").filter(has_text=words)).to_be_visible()

    start(form)
    expect_alert("Choose a zip")
    drop(form.get_by_text("Drop your repository here"), "notes.txt", b"text")
    expect_alert("a .zip archive is needed")
    drop(form.get_by_text("Drop your repository here"), "sum.zip", make_zip(SUM_PROJECT))
    for command, words in [("npm test && ls", "no shell"), ("ls", "Command not allowed: ls")]:
        form.get_by_label("Test command").fill(command)
        start(form)
        expect_alert(words)
    form.get_by_label("Test command").clear()
    form.get_by_role("radio", name="Git URL").check()
    form.get_by_label("Repository URL").fill("file:///nowhere")
    start(form)
    expect_alert("https")
    expect(form.get_by_label("Repository URL")).to_be_focused()


def test_what_is_unavailable_says_how_to_turn_it_on(page, tmp_path):
    no_model = dict.fromkeys(["MODEL_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "")
    with Server(tmp_path, LOCAL_ISOLATION="none", **no_model) as server:
        page.goto(server.url)
        for choice in ("Local path", "Model", "Tensorlake"):
            expect(own_form(page).get_by_role("radio", name=choice, exact=True)).to_be_disabled()
        expect(own_form(page)).to_contain_text("ALLOW_CUSTOM_REPO_PATHS=true")
        abilities = page.get_by_role("list", name="This service")
        expect(abilities).to_contain_text(re.compile("not isolated.*API_KEY.*TENSORLAKE_API_KEY"))
        inspect(page, "dashboard-bare")
