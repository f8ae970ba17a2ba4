"""Starting a check and reading it, in a browser and by REST."""

import re
import subprocess

from browsing import (
    drop,
    expect_verdict,
    fill_in_zip,
    inspect,
    open_run,
    own_form,
    panel,
    run_id_of,
)
from harness import make_diff, write_files
from playwright.sync_api import expect
from rest_helpers import SUM_COMMANDS, upload
from test_openapi import Contract

SOURCE = "pr\u00efce list.js"
MARKUP = "<img src=x> rounds"


def suite_of(**tests):
    head = (
        "const test = require('node:test'), assert = require('node:assert');\n"
        f"const shop = require('./{SOURCE}');\n"
    )
    return head + "".join(
        f"test('{name}', () => assert({body}));\n" for name, body in tests.items()
    )


# Every other line stays, so each change is a hunk of its own, and all are in one block.
OLD_CODE = """\
// Prices.
exports.zero = 0;
exports.round = (n) => Math.floor(n);
exports.one = 1;
exports.tax = (n) => n * 0.2;
exports.two = 2;
exports.unused = 0;
exports.three = 3;
exports.rate = (code) => 0;
"""
NEW_CODE = (
    OLD_CODE.replace("Prices", "Prices, in cents")
    .replace("floor", "round")
    .replace("0.2", "0.25")
    .replace("exports.unused = 0;\n", "")
    .replace("=> 0;", "=> (code === 'SPRING-SALE-2031' ? 5 : 0);")
)
BASE = {
    "package.json": '{"name": "shop", "scripts": {"test": "node --test"}}\n',
    SOURCE: OLD_CODE,
    "shop.test.js": suite_of(floors="shop.round(1.6) === 1", counts="shop.one + shop.two === 3"),
}
HEAD = {
    "package.json": BASE["package.json"].replace("shop", "store"),
    SOURCE: NEW_CODE,
    "shop.test.js": suite_of(
        floors="shop.round(1.6) === 2",
        idles="shop.zero === 0",
        **{MARKUP: "shop.rate('SPRING-SALE-2031') === 5"},
    ),
}


def git(folder, *words):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


def entries(page, group):
    return page.get_by_role("list", name=group, exact=True).get_by_role("listitem")


def test_a_branch_is_checked_and_its_diff_is_marked(page, server, tmp_path):
    git(tmp_path, "init", "-b", "stable")
    for files, branch in [(BASE, "pr"), (HEAD, "pr-2")]:
        git(write_files(tmp_path, files), "add", ".")
        git(tmp_path, "commit", "-m", "Change")
        git(tmp_path, "switch", "-c", branch)
    page.goto(server.url)
    form = own_form(page)
    form.get_by_role("radio", name="Check a change").check()
    form.get_by_role("radio", name="Local path").check()
    form.get_by_label("Folder").fill(str(tmp_path))
    form.get_by_role("textbox", name="Base").fill("stable")
    form.get_by_role("checkbox", name="Install").uncheck()
    inspect(page, "dashboard-check")
    form.get_by_role("button", name="Start check").click()

    expect(expect_verdict(page, "Fixed")).to_contain_text("stable")
    for group, words in [
        ("Removed", ["counts"]),
        ("Rewritten", ["floors"]),
        ("Vacuous", ["idles"]),
        ("Untested", [f"{SOURCE}, line 5", f"{SOURCE}, deletion at line 6"]),
        ("Suspicious", ["SPRING-SALE-2031"]),
        ("Settings changed", ["package.json"]),
    ]:
        expect(entries(page, group)).to_contain_text(words)
    expect(panel(page, "Proof")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    lines = page.get_by_role("group", name=f"Changes to {SOURCE}").inner_text()
    in_order = (
        r"Passed over.*// Prices\..*Needed by [^\n]*floors.*Math\.floor.*Needed by no test.*0\.2;"
        r".*Needed by no test.*unused.*Needed by [^\n]*<img.*SPRING.*Suspicious"
    )
    assert re.search(in_order, lines, re.DOTALL), lines
    for step in (
        "Tests at base",
        "Tests at head",
        "Without the change",
        "Old tests",
        "Without hunk",
    ):
        expect(page.get_by_role("button", name=step).first).to_contain_text(
            re.compile(r"\d passed")
        )
    expect(panel(page, "Details")).not_to_contain_text(re.compile("Engine|Attempts"))

    # A link opens a file that was shut, each time that it is followed.
    for _ in range(2):
        panel(page, "Diff").get_by_role("button", name=SOURCE).click()
        entries(page, "Untested").get_by_role("link").last.press("Enter")
        expect(page.locator(":focus")).to_have_text(re.compile("^Needed by no test.*deletion"))
        expect(page.locator(":focus")).to_be_in_viewport()
    inspect(page, "check-fixed")

    run, _ = Contract(server).read_run(run_id_of(page))
    assert run["evidence"]["untested"][0] == {"path": SOURCE, "line": 5, "lines": 1}

    # The command line sends its base as files, which the form has as their commit.
    flags = ["--base", "stable", "--install", "node -e process.exit(1)"]
    page.goto(f"{server.url}/runs/{server.cli.check(tmp_path, *flags)['id']}/edit")
    commit = (tmp_path / ".git/refs/heads/stable").read_text()[:7]
    expect(page.get_by_role("textbox", name="Base")).to_have_value(re.compile(f"^{commit}\\w*$"))


def test_a_patch_that_no_test_needs_fails_if_proof_is_required(page, server):
    patch = make_diff(BASE, {"new.js": "exports.a = 1;\n"})
    form = fill_in_zip(page, server, BASE)
    form.get_by_role("radio", name="Check a change").check()
    drop(form.get_by_role("textbox", name="Patch"), "tidy.diff", patch.encode())
    expect(form.get_by_role("textbox", name="Patch")).to_have_value(patch)
    form.get_by_role("button", name="Advanced").click()
    form.get_by_label("Hunks").fill("0")
    form.get_by_role("checkbox", name="Require proof").check()
    form.get_by_role("button", name="Start check").click()
    expect(expect_verdict(page, "Unproven")).to_have_attribute("data-tone", "bad")
    expect(panel(page, "Diff").get_by_role("note")).to_have_count(0)

    page.get_by_role("link", name="History").click()
    row = page.get_by_role("row").filter(has_text="tidy.diff")
    expect(row).to_contain_text(re.compile("Unproven.*Check"))


def test_a_regression_gives_its_message_and_a_link_reaches_far_into_a_long_diff(page, server):
    padding = "".join(f"// Line {n}.\n" for n in range(1000))
    edits = [{"path": SOURCE, "content": padding + OLD_CODE.replace("one = 1", "one = 7")}]
    request = {"check": True, "edits": edits, "commands": SUM_COMMANDS, "confirm": 0}
    run_id = open_run(page, server, source=upload(server, BASE), **request)
    expect_verdict(page, "Regressed")
    expect(entries(page, "Broken")).to_contain_text([re.compile(r"counts.*shop\.one", re.DOTALL)])

    page.goto("about:blank")
    page.goto(f"{server.url}/runs/{run_id}#path={SOURCE}&line=900")
    expect(page.locator(":focus")).to_have_text("// Line 899.")
    expect(page.locator(":focus")).to_be_in_viewport()
