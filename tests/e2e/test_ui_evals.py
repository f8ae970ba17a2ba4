"""The pages of evaluations, in a browser."""

import re

import pytest
from browsing import inspect, panel
from harness import SUM_FIX, Server, wait_for
from playwright.sync_api import expect
from rest_helpers import upload
from suites import (
    BREAKING,
    HANG,
    IDLE,
    evaluating,
    judge_marks,
    rest_task,
    start_eval,
    task,
    wait_eval,
    write_suite,
)
from swebench_rows import CALC, GOLD, STAND_IN, calc_row

MARKUP = "<img src=x>"
SCROLL_AND_DRAW = """async (list) => {
  list.scrollBy(0, 500);
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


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

    start("Old prompt", (SUM_FIX, IDLE), (None, None), (None, None))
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

    page.get_by_role("link", name="Compare with").click()
    page.get_by_role("link", name="Old prompt").click()
    expect(page.get_by_text("The difference may be noise")).to_be_visible()
    page.reload()
    expect(panel(page, "Better in A")).to_contain_text(MARKUP)
    inspect(page, "compare")


def test_one_from_the_command_line_is_cancelled_and_resumed(page, server, tmp_path):
    suite = write_suite(tmp_path, [task(name, commands=HANG) for name in ("a", "b", "last")])
    cancel, resume = (page.get_by_role("button", name=name) for name in ("Cancel", "Resume"))
    with evaluating(server, suite, "--jobs", 2) as short_id:
        page.goto(f"{server.url}/evals/{short_id}")
        page.get_by_role("link", name="b, sample 1: Running").click()
        page.get_by_role("link", name="its evaluation").click()
        expect(page.get_by_role("img", name="last, sample 1: Waiting")).to_be_visible()
        inspect(page, "eval-live")
        place = cancel.bounding_box()
        cancel.click()
        expect(resume).to_be_enabled()
    # However late a second click comes, it finds Cancel there.
    assert cancel.bounding_box() == pytest.approx(place, abs=2)
    expect(page.get_by_text("0 of 3 samples judged")).to_be_visible()
    expect(page.get_by_role("img", name="last, sample 1: Not run")).to_be_visible()
    expect(panel(page, "Resolve rate")).to_contain_text("2 cancelled samples, 1 unfinished sample")

    resume.press("Enter")
    expect(page.get_by_role("link", name="b, sample 1: Running")).to_be_visible()
    cancel.press("Enter")
    expect(page.get_by_role("link", name="b, sample 1: Cancelled")).to_be_visible()

    with evaluating(server, suite, "--agent", "touch x") as short_id:
        page.goto(f"{server.url}/evals/{short_id}")
        cancel.click()
        expect(page.get_by_text(f"fixrunner eval --resume {short_id}")).to_be_visible()
    expect(resume).to_be_disabled()
    inspect(page, "eval-owners")


def test_a_large_grid_comes_in_pages_then_changes_and_keeps_its_place(page, server):
    source = upload(server)
    ids = [f"scikit-learn__scikit-learn-with-a-rather-long-name-{n}" for n in range(130)]
    tasks = [rest_task(one, source, None) for one in ids]
    tasks[111] = rest_task(ids[111], source, IDLE, *[None] * 28, BREAKING, SUM_FIX)
    tasks[129] = rest_task(ids[129], source, SUM_FIX, commands=HANG)
    eval_id = start_eval(server, samples=40, tasks=tasks)
    wait_eval(server, eval_id, until=lambda report: report["progress"]["ended"] == 130 * 40 - 1)
    asked = []
    page.on(
        "request", lambda request: asked.append(request.url.partition(f"/api/evals/{eval_id}")[2])
    )
    with page.expect_response(re.compile("since=")) as poll:
        page.goto(f"{server.url}/evals/{eval_id}")
    assert len(poll.value.body()) < 2000
    queries = [re.sub(r"since=\d+", "since", query) for query in asked if query]
    assert queries[:4] == [
        "?results=false",
        "?limit=125",
        "?offset=125&limit=125",
        "?since&limit=5000",
    ]

    grid, search = panel(page, "Tasks"), page.get_by_label("Filter tasks")
    for verdict in ("fixed", "regressed"):
        search.fill("")
        expect(grid).to_contain_text("Each square opens")
        search.fill(verdict)
        expect(grid).to_contain_text("1 of 130 tasks")
    search.fill("name-1")
    expect(grid).to_contain_text("41 of 130 tasks")
    square = page.get_by_role("link", name=f"{ids[111]}, sample 30: Regressed")
    rows = page.get_by_role("group", name="Tasks by samples")
    wait_for(lambda: square.count() or rows.evaluate(SCROLL_AND_DRAW), "the row")
    square.click()
    expect(panel(page, "Verdict")).to_contain_text("Regressed")
    page.go_back()
    expect(search).to_have_value("name-1")
    expect(square).to_be_in_viewport()

    page.set_viewport_size({"width": 700, "height": 800})
    page.goto(f"{server.url}/evals/{eval_id}?task={ids[129]}")
    name = grid.get_by_text(ids[129]).first
    expect(name).to_be_in_viewport()
    assert name.evaluate("({parentElement: box}) => box.scrollWidth <= box.clientWidth")
    server.request("POST", f"/api/evals/{eval_id}/cancel")
    expect(page.get_by_role("link", name=f"{ids[129]}, sample 1: Cancelled")).to_be_visible()


def test_any_two_are_compared_and_the_history_folds_them(page, tmp_path):
    with Server(tmp_path / "home") as server:
        three = judge_marks(server.cli, tmp_path, "Three tries", "+   ", "+++-", "++  ")
        single = judge_marks(server.cli, tmp_path, "One try", "+--+")
        other = [rest_task("other", upload(server), None)]
        later = [wait_eval(server, start_eval(server, tasks=other)) for _ in range(25)]

        page.goto(f"{server.url}/evals/{three['id'][:8]}")
        page.get_by_role("link", name="Compare with").press("Enter")
        page.get_by_label("Search evaluations").fill("one TRY")
        expect(page.locator("tbody tr")).to_have_count(1)
        inspect(page, "eval-choose")
        page.get_by_role("link", name="One try").press("Enter")
        expect(panel(page, "Resolve rates")).to_contain_text(re.compile("A: 50.0%.*B: 50.0%"))
        page.get_by_role("link", name="task-3 in B 100%").click()
        expect(page).to_have_url(f"{server.url}/runs/{single['results'][3]['runId']}")

        page.goto(f"{server.url}/evals/{single['id'][:8]}/compare/{later[0]['id'][:8]}")
        expect(page.get_by_text("share no task id")).to_be_visible()
        expect(page.get_by_role("button", name="Try again")).to_have_count(0)

        stuck = server.start_run(source=upload(server), commands=HANG)
        server.request("POST", f"/api/runs/{stuck}/cancel")
        page.goto(f"{server.url}/runs")
        rows = page.locator("tbody tr")
        expect(rows).to_contain_text(["Cancelled", "One try", "Three tries"])
        expect(rows).to_have_count(3)
        page.get_by_role("button", name="Runs of One try").press("Enter")
        expect(rows).to_have_count(3 + 4)
        inspect(page, "history-folded")
        page.set_viewport_size({"width": 700, "height": 800})
        assert page.get_by_role("link", name="Three tries").bounding_box()["width"] > 300
        page.get_by_label("Search runs").fill("three task-3")
        expect(rows).to_contain_text(["Three tries", "task-3, sample 2"])
        expect(rows).to_have_count(2)
        page.get_by_label("Search runs").fill("")
        page.get_by_role("radio", name="Cancelled").click()
        expect(rows).to_have_text([re.compile(stuck[:8])])

        held = []
        page.route(re.compile("cancelled=false"), lambda route: held.append(route))
        page.get_by_role("radio", name="Error").click()
        expect(page.get_by_text("Loading…")).to_be_visible()
        expect(rows).to_have_count(0)
        page.unroute_all()
        expect(page.get_by_text("No run matches")).to_be_visible()


def test_rewards_are_shown(page, server):
    """A Harbor task needs an image, so its keys are put into a real evaluation's replies."""
    eval_id = start_eval(server, samples=2, tasks=[rest_task("a", upload(server), None)])
    reply = wait_eval(server, eval_id)
    reply["harbor"] = {"meanReward": 0.75, "unrewardedSamples": 1, "meanRewardWithZeros": 0.375}
    reply["verdicts"] = {"not_fixed": 1, "no_reward": 1}
    reply["results"][0] |= {"verdict": "not_fixed", "harbor": {"reward": 0.75}}
    reply["results"][1] |= {"verdict": "no_reward", "harbor": {"reward": None}}
    page.route(re.compile(f"/api/evals/{eval_id}"), lambda route: route.fulfill(json=reply))
    page.goto(f"{server.url}/evals/{eval_id}")
    expect(panel(page, "Reward")).to_contain_text("0.375 with a 0 for the 1 sample with no reward")
    expect(panel(page, "Resolve rate")).to_contain_text("1 unrewarded sample")
    expect(page.get_by_role("img", name="a, sample 1: Not fixed, reward 0.75")).to_be_visible()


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
