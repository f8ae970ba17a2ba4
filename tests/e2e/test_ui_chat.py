"""The chat page, in a browser."""

import os
import re
import signal
import threading

import pytest
from browsing import inspect
from chatting import CORRECTED, Chat, ask, await_answer, javascript, question_box
from harness import Server, wait_for
from playwright.sync_api import expect

from tests.fakes.model_server import PROVIDERS, Hang, HttpError, Turn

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
FIGURES = r"""2**10 + 2**20 is **1049600**, 2*3*4 is 24, 5~10 or 20~30, $5 and $10.

The roots of $ax^2 + bx + c$, where \(a_1 \ne 0\), are
\[
x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}
\]
$$f'(x) = \sum_{n=0}^{\infty} \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}^n + 1 + 2 + 3 + 4 + 5$$
Not formulas: $\nonsense{1}$ and \(\href{https://a.test}{x}\)."""
FOCUS_IS_IN_SIGHT = """() => {
  const { x, top, bottom } = document.activeElement.getBoundingClientRect();
  const onTop = [top + 2, bottom - 2].map((y) => document.elementFromPoint(x + 2, y));
  return onTop.every((element) => element === document.activeElement);
}"""


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    with Chat(tmp_path_factory.mktemp("home"), "anthropic") as running:
        yield running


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
    expect(page.get_by_role("log")).to_have_text("Go.Whole.Copy the answer")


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


def test_figures_are_as_written_and_formulas_and_colours_are_drawn(page, chat):
    chat.script(Turn(calls=[javascript(r"console.log('\x1b[31mred\x1b[0m plain')")]), FIGURES)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(chat.server.url + "/chat")
    ask(page, "Go.")
    log = page.get_by_role("log")
    expect(log.locator("math[display=block] mfrac msqrt")).to_be_visible()
    await_answer(page)
    expect(log).to_contain_text("2**10 + 2**20 is 1049600, 2*3*4 is 24, 5~10 or 20~30, $5 and $10.")
    expect(log.locator("p strong")).to_have_text("1049600")
    expect(log).to_contain_text(r"$\nonsense{1}$ and \(\href{https://a.test}{x}\)")
    assert (log.locator("math").count(), log.locator("[href]").count()) == (4, 0)
    assert "--red" in log.get_by_text("red", exact=True).get_attribute("style")
    page.get_by_role("button", name="Copy the answer").press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == FIGURES
    inspect(page, "chat-figures")


def test_double_clicks_and_keys_do_one_thing_and_the_focus_stays_in_sight(page, chat):
    gate = threading.Event()
    links = "\n\n".join(f"[Link {n}](https://a.test/{n})" for n in range(30))
    chat.script(Turn(links, gate=gate), Hang(), Hang())
    page.goto(chat.server.url + "/chat")
    box, log = question_box(page), page.get_by_role("log")
    box.fill("One.")
    page.get_by_role("button", name="Ask", exact=True).dblclick()
    expect(page.locator("[data-cursor]")).to_be_visible()
    gate.set()
    await_answer(page)
    expect(log).to_contain_text("Link 29")

    page.get_by_role("link", name="Link 0").focus()
    for key in ["Tab"] * 29 + ["Shift+Tab"] * 29:
        page.keyboard.press(key)
        assert page.evaluate(FOCUS_IS_IN_SIGHT), page.evaluate("document.activeElement.text")

    ask(page, "Two.")
    box.fill("Half typ")
    wait_for(lambda: len(chat.model.requests) == 2, "the question")
    expect(page.get_by_role("button", name="New chat")).to_be_in_viewport()
    page.get_by_role("button", name="Stop").dblclick()
    page.get_by_role("button", name="Ask again").press("Enter")
    expect(box).to_be_focused()
    wait_for(lambda: len(chat.model.requests) == 3, "the same question")
    page.keyboard.press("Escape")
    expect(log).to_contain_text("Stopped.")
    expect(box).to_have_value("Half typ")
    assert [request.last_text for request in chat.model.requests] == ["One.", "Two.", "Two."]


def test_a_model_that_fails_and_a_server_that_stops_are_told_in_plain_words(page, tmp_path):
    with Chat(tmp_path, "openai") as chat:
        chat.script(HttpError(500, "out of order"), Hang())
        page.goto(chat.server.url + "/chat")
        ask(page, "Go.")
        expect(page.get_by_role("status")).to_contain_text(re.compile("Retrying.*out of order"))
        os.kill(chat.server.pid_of("orchestrator"), signal.SIGTERM)
        expect(page.get_by_role("alert")).to_contain_text("The server stopped, or was lost")


def test_without_a_model_the_page_says_how_to_get_one(page, tmp_path):
    with Server(tmp_path, ANTHROPIC_API_KEY="", OPENAI_API_KEY="") as server:
        page.goto(server.url + "/chat")
        expect(page.get_by_text("No model is configured")).to_be_visible()
        expect(question_box(page)).to_be_disabled()
