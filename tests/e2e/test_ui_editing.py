"""Editing a run and starting it again, and the form's advanced fields, in a browser."""

import re

from browsing import drop, expect_verdict, inspect, own_form, panel, run_id_of
from harness import SUM_FIX, SUM_PROJECT, Server, make_diff, write_files
from playwright.sync_api import expect
from rest_helpers import make_zip, run_ids
from test_openapi import Contract

ZIP_NAME = 'my "sum".zip'
STALE_PATCH = SUM_FIX.replace("a - b", "<b>a * b</b>")


def edit_form(page):
    return page.get_by_role("form", name="Edit and run again")


def request_of(server, run_id):
    return Contract(server).call("GET", "/api/runs/{id}/request", 200, id=run_id)


def test_a_rejected_patch_is_shown_and_nothing_typed_is_lost(page, server):
    page.goto(server.url)
    form = own_form(page)
    start = form.get_by_role("button", name="Start run")
    form.get_by_role("textbox", name="Patch").fill(STALE_PATCH)
    form.get_by_role("checkbox", name="Install").uncheck()
    form.get_by_label("Test command").fill("node --test")
    drop(form.get_by_text("Drop your repository here"), "bad.zip", b"no zip")
    start.click()
    expect(form.get_by_role("alert")).to_have_count(2)
    drop(form.get_by_text("Drop your repository here"), ZIP_NAME, make_zip(SUM_PROJECT))
    expect(form.get_by_role("status")).to_contain_text("uploaded")
    expect(form.get_by_role("alert")).to_have_count(0)

    earlier = len(run_ids(server))
    start.dblclick()
    expect_verdict(page, "Patch rejected")
    assert len(run_ids(server)) == earlier + 1
    expect(page.get_by_role("heading", level=1)).to_have_text(ZIP_NAME)
    expect(panel(page, "Rejected patch")).to_contain_text("-module.exports = (a, b) => <b>a * b")
    inspect(page, "run-rejected")

    def expect_kept(form, patch):
        expect(form).to_contain_text(ZIP_NAME)
        expect(form.get_by_role("textbox", name="Patch")).to_have_value(patch)
        expect(form.get_by_label("Test command")).to_have_value("node --test")
        expect(form.get_by_role("checkbox", name="Install", exact=True)).not_to_be_checked()

    page.go_back()
    expect_kept(form, STALE_PATCH)
    page.go_forward()
    page.get_by_role("link", name="Edit and run again").press("Enter")
    expect_kept(edit_form(page), STALE_PATCH)
    mended = SUM_FIX + make_diff({}, {"src/schéma.sql": "-- New.\n"})
    edit_form(page).get_by_role("textbox", name="Patch").fill(mended)
    page.reload()
    expect_kept(edit_form(page), mended)
    edit_form(page).get_by_label("Test command").press("Enter")
    expect_verdict(page, "Fixed")
    expect(panel(page, "Diff").get_by_role("button", name="src/schéma.sql")).to_be_visible()


def test_each_advanced_field_shows_its_own_refusal(page, server, project):
    page.goto(server.url)
    form = own_form(page)
    form.get_by_role("radio", name="Local path").check()
    form.get_by_label("Folder").fill(str(project))
    form.get_by_role("radio", name="Tests only").check()
    fold = form.get_by_role("button", name="Advanced")
    fold.press("Enter")
    for label, typed, words in [
        ("Run only", "--all", "dash"),
        ("JUnit report", "../out.xml", r"\.\./out"),
        ("Protected paths", "x" * 2000, "globs"),
        ("Confirming rounds", "11", "from 0 to 10"),
        ("Hunks", "many", "whole number"),
        ("Toolchains", "cobol=85", "no toolchain"),
        ("Variables", "TZ", "then ="),
        ("Variables", "PATH=.", "may not set PATH"),
        ("Directory", "nowhere", "no folder of the source"),
        ("Install timeout", "0", "from 1 to"),
        ("Test timeout", "80000", "TEST_TIMEOUT_SECONDS"),
        ("Build command", "ls", "not allowed: ls"),
        ("Packages as of", "May", "such as 2023-05-31"),
    ]:
        field = form.get_by_label(label, exact=True)
        field.fill(typed)
        fold.press("Enter")
        form.get_by_role("button", name="Start run").press("Enter")
        expect(field).to_be_focused()
        expect(field).to_have_accessible_description(re.compile(words))
        expect(form.get_by_role("alert")).to_have_count(1)
        if label == "Packages as of":
            inspect(page, "dashboard-advanced")
        field.clear()
        expect(form.get_by_role("alert")).to_have_count(0)
        if fold.get_attribute("aria-expanded") == "false":
            fold.press("Enter")


def test_a_run_of_the_command_line_is_edited_as_its_verdict_advises(page, server, tmp_path):
    files = {
        **SUM_PROJECT,
        "later.test.js": "require('node:test')('waits', () => { throw new Error('later'); });\n",
    }
    flags = [
        *("--install", "", "--build", "", "--test", "node --test", "--timeout", "59"),
        *("--protect", "docs/**", "--env", "NOTE= two\nlines", "--confirm", "0", "--no-cache"),
    ]
    first = server.cli.fix(write_files(tmp_path, files), *flags, patch=SUM_FIX)
    page.goto(f"{server.url}/runs/{first['id']}")
    expect_verdict(page, "Not fixed").get_by_role("link", name="Target the fixed").press("Enter")

    form = edit_form(page)
    expect(form.get_by_label("Targets", exact=True)).to_be_focused()
    expect(form.get_by_label("Folder")).to_have_value(str(tmp_path))
    inspect(page, "edit")
    form.get_by_role("button", name="Start run").press("Enter")
    expect_verdict(page, "Fixed")
    assert request_of(server, run_id_of(page)) == {
        **request_of(server, first["id"]),
        "targets": ["sum.test.js > adds"],
        "runBuildAfterTestsPass": False,
    }


def test_a_server_without_local_paths_asks_for_the_files_again(page, tmp_path, project):
    with Server(tmp_path / "home", MAX_UPLOAD_BYTES=str(1 << 20)) as server:
        run = server.cli.fix(project, "--install", "node -e process.exit(1)", patch=SUM_FIX)
        assert str(project) not in str(request_of(server, run["id"]))
        page.goto(f"{server.url}/runs/{run['id']}")
        expect_verdict(page, "Install failed")
        expect(panel(page, "Given patch")).to_contain_text("a + b")
        page.get_by_role("link", name="Edit and run again").click()
        expect(page.get_by_text("Its files are no longer stored")).to_be_visible()

        form = edit_form(page)
        expect(form.get_by_role("textbox", name="Patch")).to_have_value(SUM_FIX)
        for size in (1 << 20, 8 << 20):
            (tmp_path / "big.zip").write_bytes(bytes(size))
            with page.expect_response("**/api/uploads"):
                form.get_by_label("choose a zip").set_input_files(tmp_path / "big.zip")
            expect(form.get_by_role("alert")).to_contain_text("1 MiB")
