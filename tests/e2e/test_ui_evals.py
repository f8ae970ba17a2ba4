"""The pages of evaluations, in a browser."""

import re

from browsing import inspect, panel
from harness import SUM_FIX
from playwright.sync_api import expect
from rest_helpers import PRINT_AND_HANG, upload
from suites import BREAKING, IDLE, rest_task, start_eval, wait_eval
from swebench_rows import CALC, GOLD, STAND_IN, calc_row

MARKUP = "<img src=x>"


def test_from_the_list_to_a_run_and_a_comparison(page, server):
    page.goto(f"{server.url}/evals")
    expect(page.get_by_text("No evaluations yet")).to_be_visible()
    source = upload(server)

    def start(name, *patches):
        tasks = [
            rest_task(one, source, *pair)
            for one, pair in zip(("adds", "carries", MARKUP), patches, strict=True)
        ]
        tasks.append(rest_task("stale", source, SUM_FIX, SUM_FIX, referencePatch=IDLE))
        return wait_eval(server, start_eval(server, name=name, samples=2, tasks=tasks))["id"]

    weak = start("Old prompt", (SUM_FIX, IDLE), (None, None), (None, None))
    start("New prompt", (SUM_FIX, SUM_FIX), (SUM_FIX, BREAKING), (IDLE, SUM_FIX))
    expect(page.get_by_role("row", name="New prompt")).to_contain_text("66.7%")
    inspect(page, "evals")

    page.get_by_role("link", name="New prompt").click()
    expect(panel(page, "Resolve rate")).to_contain_text("95% interval 20.8% to 93.9%")
    expect(panel(page, "Tasks")).to_contain_text("Invalid. Its reference fix does not work.")
    expect(panel(page, "Verdicts")).to_contain_text(re.compile(r"Fixed\s*4"))
    inspect(page, "eval")
    page.get_by_role("link", name="carries, sample 2: Regressed").click()
    expect(panel(page, "Verdict").get_by_role("heading")).to_have_text("Regressed")
    page.get_by_role("link", name="Open its evaluation").click()

    page.get_by_label("Compare with").select_option(weak)
    expect(page.get_by_text("The difference may be noise")).to_be_visible()
    page.reload()
    expect(panel(page, "Better in A")).to_contain_text(MARKUP)
    inspect(page, "compare")


def test_the_grid_is_live_through_a_cancel_and_a_resume(page, server):
    source = upload(server)
    tasks = [
        rest_task("quick", source, SUM_FIX),
        rest_task("stuck", source, SUM_FIX, commands=PRINT_AND_HANG),
        rest_task("last", source, IDLE),
    ]
    page.goto(f"{server.url}/evals/{start_eval(server, tasks=tasks, jobs=1)}")
    expect(page.get_by_role("link", name="stuck, sample 1: Running")).to_be_visible()
    expect(page.get_by_text("1 of 3 samples done")).to_be_visible()
    inspect(page, "eval-live")
    for button, state in (("Cancel", "Cancelled"), ("Resume", "Running"), ("Cancel", "Cancelled")):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("link", name=f"stuck, sample 1: {state}")).to_be_visible()


def test_a_swebench_row_shows_both_results(page, server, tmp_path):
    row = {
        **calc_row(tmp_path, **{"run.py": STAND_IN}),
        "instance_id": MARKUP,
        "log_parser": "parse_log_pytest",
        "image": "example.invalid/none",
        "source": upload(server, {**CALC, "run.py": STAND_IN}),
        "commands": {"install": False, "test": ["python3", "run.py"]},
        "predictions": [GOLD, GOLD.replace(" def words(text):", " def words(x):"), None],
    }
    report = wait_eval(server, start_eval(server, samples=3, noImages=True, tasks=[row]))
    page.goto(f"{server.url}/evals/{report['id']}")
    expect(panel(page, "By SWE-bench's rule")).to_contain_text("66.7%")
    differences = panel(page, "The two results differ")
    expect(differences).to_contain_text("but resolved by SWE-bench's rule")
    inspect(page, "eval-swebench")
    differences.get_by_role("link", name=f"{MARKUP}, sample 2").click()
    expect(panel(page, "Details")).to_contain_text("Resolved. The whole patch had a test run")
