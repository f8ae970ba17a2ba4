"""Repairs a fixture from the web UI, and saves a picture of its page at the given path."""

import shutil
import sys
import tempfile

from browsing import expect_verdict, panel
from harness import Server
from playwright.sync_api import expect, sync_playwright

WIDTH = 1200


def main(destination: str) -> None:
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as driver:
        chromium = shutil.which("chromium")
        browser = driver.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(server.url)
        page.get_by_role("form", name="Invoice Calculator Bug").get_by_role("button").press("Enter")
        expect_verdict(page, "Fixed")
        page.reload()
        expect(panel(page, "Tests").get_by_role("img", name="passed after").first).to_be_visible()
        assert home not in page.locator("body").inner_text()
        # The gutter of a scrollbar would be a blank stripe.
        page.evaluate("document.documentElement.style.scrollbarGutter = 'auto'")
        page.screenshot(path=destination, full_page=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
