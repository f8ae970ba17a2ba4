"""Starting an evaluation in a browser."""

import real_swebench
from browsing import drop, file_of, inspect, panel
from harness import SUM_FIX, SUM_PROJECT
from json_lines import jsonl
from playwright.sync_api import expect
from rest_helpers import make_zip
from suites import IDLE, prediction, task, write_suite
from swebench_rows import calc_row


def test_a_suite_is_mended_by_its_rows_and_started(page, server, tmp_path):
    page.goto(f"{server.url}/evals")
    page.get_by_role("link", name="New evaluation").press("Enter")
    start = page.get_by_role("button", name="Start evaluation")

    def expect_refusal(words):
        start.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(words)

    expect_refusal("Choose a suite")
    row = {**calc_row(tmp_path / "calc"), "created_at": "2023-05-31T12:00:00+00:00"}
    rows = [{**row, "instance_id": "a"}, {**row, "instance_id": "b", "base_commit": None}]
    real_swebench.ask(real_swebench.write_parquet, [["rows.parquet", rows, "snappy"]], cwd=tmp_path)
    page.get_by_label("choose a suite").set_input_files(tmp_path / "rows.parquet")
    expect_refusal("rows.parquet.jsonl:2: base_commit is required")

    tasks = [task("adds", referencePatch="fix.diff"), task("carries")]
    drop(page.get_by_label("choose a suite"), "my suite.jsonl", jsonl(tasks).encode())
    expect(page.get_by_text("my suite.jsonl")).to_be_visible()
    expect_refusal('my suite.jsonl:1: source names "sum", so that must be uploaded')
    project = make_zip({f"sum/{path}": text for path, text in SUM_PROJECT.items()})
    page.get_by_label("choose a zip").set_input_files(file_of("sum.zip", project))
    expect_refusal('my suite.jsonl:1: referencePatch names "fix.diff", which is not in "sum.zip"')

    page.get_by_role("button", name="Remove my suite.jsonl").press("Enter")
    folder = write_suite(tmp_path / "bench", tasks, {"sum/.git/HEAD": "skipped"}).parent
    page.get_by_label("a folder").set_input_files(folder)
    page.get_by_role("radio", name="Recorded fix").press("ArrowRight")
    samples = [[("adds", SUM_FIX), ("carries", IDLE)], [("adds", SUM_FIX)]]
    page.get_by_label("choose predictions").set_input_files(
        [
            file_of(f"try-{number}.jsonl", jsonl(prediction(*one) for one in pairs).encode())
            for number, pairs in enumerate(samples, 1)
        ]
    )
    page.get_by_role("button", name="Advanced").press("Enter")
    page.get_by_label("Confirming rounds").fill("99")
    expect_refusal("from 0 to 10")
    expect(page.get_by_label("Confirming rounds")).to_have_attribute("aria-invalid", "true")
    inspect(page, "eval-new")
    page.get_by_label("Confirming rounds").fill("0")
    page.get_by_label("Name", exact=True).fill("Première")
    start.dblclick()

    expect(page.get_by_role("heading", name="Première")).to_be_visible()
    expect(page.get_by_text("try-2.jsonl has no prediction for 1 task")).to_be_visible()
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(panel(page, "Resolve rate")).to_contain_text("50.0%")
    assert len(server.read("/api/evals?search=Premi")["evals"]) == 1


def test_a_first_try_needs_no_files(page, server):
    page.goto(f"{server.url}/evals/new")
    page.get_by_role("radio", name="Your suite").press("ArrowRight")
    projects = page.get_by_role("checkbox")
    expect(projects).to_have_count(3)
    inspect(page, "eval-new-fixtures")
    projects.nth(1).press("Space")
    projects.nth(2).press("Space")
    page.get_by_label("Samples of each task").press("Enter")
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(panel(page, "Tasks").get_by_role("link")).to_have_accessible_name(
        "invoice-calculator-bug, sample 1: Fixed", timeout=1000
    )
