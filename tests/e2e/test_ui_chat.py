"""The chat page, in a browser."""

import threading

import pytest
from browsing import inspect
from chatting import CORRECTED, Chat, javascript
from harness import Server
from playwright.sync_api import expect

from tests.fakes.model_server import PROVIDERS, HttpError, Turn

RICH = """Here is the **comparison**, from `Math.hypot`:

| Triangle | Longest side |
|---|--:|
| 3, 4 | 5 |
| 5, 12 | 13 |

1. Square both sides.
2. Take the root, as [the manual](https://a.test/hypot) says.

```python
def hypot(a, b):
    return (a * a + b * b) ** 0.5  # No overflow guard
```
"""


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    with Chat(tmp_path_factory.mktemp("home"), "anthropic") as running:
        yield running


def ask(page, prompt):
    page.get_by_label("Question", exact=True).fill(prompt)
    page.keyboard.press("Enter")


def await_answer(page):
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    expect(page.locator("[data-cursor]")).to_have_count(0)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_sample_with_a_correction_and_a_follow_up(page, tmp_path, provider):
    with Chat(tmp_path, provider) as chat:
        code = "const sides: number[][] = [[3, 4], [5, 12]];\n"
        code += "console.log(sides.map((s) => Math.hypot(...s)));"
        chat.script(*CORRECTED, Turn(calls=[javascript(code)]), RICH)
        page.goto(chat.server.url + "/chat")
        expect(page.get_by_role("region", name="How it works")).to_be_visible()
        if provider == "openai":
            inspect(page, "chat-empty")
        page.get_by_role("button", name="sum of the digits").click()

        expect(page.get_by_text("The digits add up to 1366.")).to_be_visible()
        failed, worked = page.get_by_role("group", name="Python program").all()
        expect(failed.get_by_role("img", name="Failed")).to_be_visible()
        expect(failed).to_contain_text("TypeError: unsupported operand")
        for words in "map(int, digits)", "1366", "generated in", "ran in":
            expect(worked).to_contain_text(words)

        await_answer(page)
        page.reload()
        ask(page, "And two triangles?")
        expect(page.get_by_role("cell", name="13")).to_be_visible()
        await_answer(page)
        assert "1366" in str(chat.model.requests[-1].body["messages"])
        assert page.get_by_text("return", exact=True).get_attribute("style")
        if provider == "openai":
            inspect(page, "chat")

        page.get_by_role("button", name="New chat").click()
        ask(page, "Fresh?")
        expect(page.get_by_text("?", exact=True)).to_be_visible()
        assert "1366" not in str(chat.model.requests[-1].body["messages"])


def test_text_streams_behind_a_cursor_and_can_be_stopped(page, chat):
    chat.script(Turn("Partly written and never finished.", gate=threading.Event()), "Whole.")
    page.goto(chat.server.url + "/chat")
    ask(page, "Go.")
    expect(page.locator("[data-cursor]")).to_contain_text("Par")
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="Chat").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    await_answer(page)
    page.get_by_role("button", name="Ask again").click()
    expect(page.get_by_role("log")).to_have_text("Go.Whole.")


def test_what_the_model_and_its_programs_write_stays_text(page, chat):
    tag = "<img src=x onerror=alert(1)>"
    links = (
        "[a](javascript:alert(1)) [b](/api/runs) [c](data:text/html,x) ![d](https://a.test/d.png)"
    )
    chat.script(
        Turn(calls=[javascript(f"console.log('{tag}')")]),
        f"{tag}\n\n{links} &copy;\n\n```constructor\n{tag}\n```",
    )
    page.goto(chat.server.url + "/chat")
    ask(page, tag)
    log = page.get_by_role("log")
    expect(log).to_contain_text("©")
    await_answer(page)
    assert log.inner_text().count(tag) == 5
    assert log.locator("img").count() == 0
    assert [link.get_attribute("href") for link in log.locator("a").all()] == [
        "https://a.test/d.png"
    ]


def test_errors_and_limits_are_shown_with_a_way_on(page, chat):
    chat.script(HttpError(401, "bad key"), Turn("It is", finish="length"), "enough.")
    page.goto(chat.server.url + "/chat")
    ask(page, "Go.")
    expect(page.get_by_role("alert")).to_contain_text("bad key")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("cut off at 4096 tokens")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("enough.")).to_be_visible()


def test_without_a_model_the_page_says_how_to_get_one(page, tmp_path):
    with Server(tmp_path, ANTHROPIC_API_KEY="", OPENAI_API_KEY="") as server:
        page.goto(server.url + "/chat")
        expect(page.get_by_text("No model is configured")).to_be_visible()
        expect(page.get_by_label("Question", exact=True)).to_be_disabled()
