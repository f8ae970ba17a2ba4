"""Files in and out of the chat page, in a browser."""

import pytest
from browsing import drop, file_of, inspect
from chatting import Chat, ask, await_answer, javascript, python, question_box
from playwright.sync_api import expect

from tests.fakes.model_server import Turn

POINTS = "x,y\r\n0,1.5\r\n1,3.5\r\n2,6.5\r\n3,8.5\r\n".encode("utf-8-sig")
FIT = """import json
import numpy as np

data = np.genfromtxt("points.csv", delimiter=",", names=True)
slope, offset = np.polyfit(data["x"], data["y"], 1)
print(f"{slope:.2f} {offset:.2f}")
json.dump({"slope": round(slope, 2)}, open("fit.json", "w"))

X, Y = lambda x: 60 + 160 * x, lambda y: 260 - 25 * y
dots = "".join(f'<circle cx="{X(x)}" cy="{Y(y)}" r="5"/>' for x, y in data)
open("fit.svg", "w").write(f'''<svg viewBox="0 0 600 300">
<style>circle {{ fill: blue }}</style><path d="M60 20V260H560" fill="none" stroke="gray"/>
<path d="M{X(0)} {Y(offset)}L{X(3)} {Y(offset + 3 * slope)}" stroke="red"/>{dots}
<text x="300" y="285">x</text><text x="35" y="140">y</text></svg>''')"""
# The colour at a point, given as parts of the width and the height.
COLOUR = """(canvas, [x, y]) =>
  [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    with Chat(tmp_path_factory.mktemp("home"), "anthropic") as running:
        yield running


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {name}").press("Enter")
    assert download.value.suggested_filename == name
    return download.value


def test_a_line_is_fitted_to_a_csv_with_numpy(page, chat):
    def answer(request):
        slope, offset = request.results[0].splitlines()[1].split()
        return rf"The line is \(y = {slope}x + {offset}\)."

    read = "import fs from 'node:fs';\nconsole.log(fs.readdirSync('.').sort().join(), "
    read += "fs.readFileSync('fit.json', 'utf8'));"
    chat.script(Turn(calls=[python(FIT)]), answer, Turn(calls=[javascript(read)]), "Yes.")
    chosen = [file_of("points.csv", POINTS), file_of("wrong.json", b"{}")]
    page.on("filechooser", lambda chooser: chooser.set_files(chosen))
    page.goto(chat.server.url + "/chat")
    question_box(page).press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Remove wrong.json").press("Enter")
    page.keyboard.type("Fit a line to this CSV with numpy\n")

    expect(page.locator("math")).to_have_text("y=2.40x+1.40")
    await_answer(page)
    asked = chat.model.requests[0]
    assert ("| x,y\n| 0,1.5\n" in asked.last_text, "wrong" in asked.last_text) == (True, False)
    assert "numpy 2." in str(asked.body["tools"])
    expect(page.get_by_role("list", name="Attached files")).to_have_text("points.csv36 B")
    picture = page.get_by_role("img", name="fit.svg")
    expect(picture).to_be_visible()
    assert picture.evaluate(COLOUR, [220 / 600, 172.5 / 300]) == [0, 0, 255, 255]
    page.get_by_role("button", name="Text of fit.json").press("Enter")
    expect(page.get_by_role("group", name="File fit.json")).to_contain_text('{"slope": 2.4}')
    assert downloaded(page, "fit.json").path().read_text() == '{"slope": 2.4}'
    inspect(page, "chat-files")

    page.reload()
    expect(picture).to_be_visible()
    drop(page.get_by_role("log"), "more.json", b"[]")
    ask(page, "Is it all still there?")
    expect(page.get_by_text('fit.json,fit.svg,more.json,points.csv {"slope": 2.4}')).to_be_visible()


def test_what_a_program_writes_is_never_a_page(page, chat):
    script = "localStorage.ran = 1; fetch('/ran')"
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{script}">
      <script>{script}</script><image href="{chat.server.url}/ran"/>
      <rect width="9" height="9" fill="lime"/></svg>"""
    files = {"a.svg": svg, "b.html": f"<script>{script}</script>", "c.png": svg}
    code = f"for name, text in {files!r}.items(): open(name, 'w').write(text)"
    chat.script(Turn(calls=[python(code)]), "See [it](a.svg) and ![it](a.svg).")
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto(chat.server.url + "/chat")
    ask(page, "Go.")
    picture = page.get_by_role("img", name="a.svg")
    expect(picture).to_be_visible()
    assert picture.evaluate(COLOUR, [0.5, 0.5]) == [0, 255, 0, 255]
    expect(page.get_by_role("group", name="File c.png")).to_contain_text("not a valid picture")
    page.get_by_role("button", name="Text of b.html").click()
    expect(page.get_by_role("group", name="File b.html")).to_contain_text(files["b.html"])
    await_answer(page)

    # Nothing has an address that "Open in new tab" could take, but a download for a moment.
    assert page.get_by_role("log").locator("[href], [src], [data], [srcdoc]").count() == 0
    for name in "a.svg", "b.html":
        address = downloaded(page, name).url
        with page.context.new_page() as tab:
            tab.goto(chat.server.url + "/api/health")
            with tab.expect_download():
                tab.evaluate("(address) => location.assign(address)", address)
    assert page.evaluate("localStorage.ran") is None
    assert [url for url in requested if url.endswith("/ran")] == []


def test_limits_are_met_before_sending_and_storage_warns(page, chat, tmp_path):
    chat.script("Seen.", "Again.")
    page.goto(chat.server.url + "/chat")
    box, alert = question_box(page), page.get_by_role("alert")
    ask(page, "word " * 30_000)
    expect(alert).to_contain_text("147 KiB, and a question may have 128")
    page.get_by_role("button", name="Make it a file").press("Enter")
    page.keyboard.type("A draft")
    expect(page.get_by_role("button", name="Remove pasted.txt")).to_be_visible()
    page.reload()
    expect(box).to_have_value("A draft")

    for name, megabytes in ("huge.csv", 17), ("large.csv", 5):
        (tmp_path / name).write_bytes(b"1\n" * megabytes * 500_000)
    page.locator("input[type=file]").set_input_files(sorted(tmp_path.glob("*.csv")))
    expect(alert).to_have_text(
        "huge.csv (17.0 MB) does not fit: a chat holds 32 files and 16 MiB in all."
    )
    expect(page.get_by_text("no room for this chat's files")).to_be_visible()
    assert chat.model.requests == []

    ask(page, "line\n" * 100)
    expect(page.get_by_text("Seen.")).to_be_visible()
    assert '"large.csv" (5000000 bytes)' in chat.model.requests[0].last_text
    assert page.get_by_role("log").bounding_box()["height"] < 600
    page.get_by_role("button", name="New chat").click()
    page.add_init_script(
        "Object.defineProperty(window, 'sessionStorage', { get() { throw new Error('no'); } })"
    )
    page.reload()
    page.get_by_role("button", name="spring.csv").press("Enter")
    expect(page.get_by_text("Again.")).to_be_visible()
    expect(page.get_by_text("a reload would lose this chat")).to_be_visible()
    assert "| load_n,length_cm" in chat.model.requests[1].last_text
