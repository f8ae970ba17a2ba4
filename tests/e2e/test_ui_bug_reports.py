"""A bug report with several candidates, from the form to the run's page."""

import re
import shlex

from browsing import PHONE, expect_verdict, fill_in_zip, inspect, panel, run_id_of
from harness import Server
from playwright.sync_api import expect
from reported_bug import CALC, REPORT, RIVALS
from test_openapi import Contract


def test_each_candidate_has_its_own_tests_diff_and_transcript(page, tmp_path):
    with Server(tmp_path, ALLOWED_COMMANDS="node,sh") as server:
        form = fill_in_zip(page, server, CALC)
        form.get_by_role("radio", name="Agent").check()
        # The field has one line.
        script = RIVALS[2].replace("printf %s", "printf %b").replace("\n", "\\n")
        form.get_by_label("Agent command").fill(shlex.join([*RIVALS[:2], script]))
        form.get_by_label("Bug report").fill(REPORT + " <img src=x>")
        form.get_by_label("Test command").fill("node --test")
        form.get_by_label("Candidates").select_option("2")
        form.get_by_role("button", name="Start").click()

        expect(expect_verdict(page, "Fixed")).to_contain_text("Candidate 2 of 2 was chosen")
        expect(panel(page, "Bug report")).to_contain_text("<img src=x>")
        expect(panel(page, "Reproduction")).to_contain_text("bug.test.js > null")
        expect(panel(page, "Transcript")).to_contain_text("I am 2")
        inspect(page, "bug-report")
        cards = panel(page, "Candidates").get_by_role("article")
        expect(cards).to_contain_text(
            [re.compile(r"1 fixed.*xs\.length \|\| 1", re.DOTALL), "Chosen"]
        )
        first, second = (card.bounding_box() for card in cards.all())
        assert first["y"] == second["y"]
        page.set_viewport_size(PHONE)
        first, second = (card.bounding_box() for card in cards.all())
        assert first["x"] == second["x"]
        page.get_by_role("radio", name="Candidate 2").press("ArrowUp")
        expect(panel(page, "Diff")).to_contain_text("xs.length || 1")
        expect(panel(page, "Transcript")).not_to_contain_text("I am 2")

        contract, run_id = Contract(server), run_id_of(page)
        run = contract.call("GET", "/api/runs/{id}", 200, id=run_id)
        assert {attempt["candidate"] for attempt in run["attempts"]} == {None, 1, 2}
        contract.call("GET", "/api/runs/{id}/events", 200, id=run_id)
