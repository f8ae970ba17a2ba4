"""What the browser tests share. Their fixtures are in conftest.py."""

import os
import re
from pathlib import Path

from harness import ROOT, SUM_PROJECT
from playwright.sync_api import expect
from rest_helpers import make_zip

AXE = ROOT / "web-gateway/ui/node_modules/axe-core/axe.min.js"
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
# It only keeps a broken test from hanging.
PATIENCE_MS = 120_000

expect.set_options(timeout=PATIENCE_MS)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def expect_verdict(page, label):
    """Fails as soon as the run ends in another way."""
    banner = panel(page, "Verdict")
    expect(page.get_by_role("button", name="Run again")).to_be_enabled()
    assert banner.get_by_role("heading").inner_text() == label, banner.inner_text()
    return banner


def open_run(page, server, **request):
    run_id = server.start_run(**request)
    page.goto(f"{server.url}/runs/{run_id}")
    return run_id


def run_id_of(page):
    return re.search(r"/runs/([\w-]+)", page.url)[1]


def own_form(page):
    return page.get_by_role("form", name="Bring your own repository")


def file_of(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def fill_in_zip(page, server, files=SUM_PROJECT):
    """Opens the dashboard and chooses a zip of the files. Gives the form."""
    page.goto(server.url)
    form = own_form(page)
    form.get_by_label("choose a zip").set_input_files(file_of("sum.zip", make_zip(files)))
    form.get_by_role("checkbox", name="Install").uncheck()
    return form


def drop(target, name, content):
    transfer = target.page.evaluate_handle(
        """([name, bytes]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        }""",
        [name, list(content)],
    )
    target.dispatch_event("drop", {"dataTransfer": transfer})


def inspect(page, name):
    """Checks the page with axe in both themes, and that it fits a desktop and a phone.

    With SCREENSHOTS set to a folder, it also saves a picture of each.
    """
    page.evaluate(AXE.read_text())
    for look, scheme, size in [
        ("phone", "light", PHONE),
        ("dark", "dark", DESKTOP),
        ("light", "light", DESKTOP),
    ]:
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size(size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{look}.png", full_page=True)
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        problems = [(v["id"], node["html"]) for v in found["violations"] for node in v["nodes"]]
        assert problems == [], look
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], look
