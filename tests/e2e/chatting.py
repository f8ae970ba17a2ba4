"""What the tests of the chat and its interpreters share."""

import contextlib
import http.client
import json
from pathlib import Path

from harness import Server, pids_with
from playwright.sync_api import expect

from tests.fakes.model_server import Call, ModelServer, Turn

TOOL = "run_in_wasm_interpreter"
# So that a busy machine fails no test.
PATIENT = {"INTERPRETER_TIMEOUT_MS": "120000"}


def python(code, **more):
    return Call(TOOL, {"language": "python", "code": code, **more})


def javascript(code, **more):
    return Call(TOOL, {"language": "javascript", "code": code, **more})


HELLO = {"python": python("print('hi')"), "javascript": javascript("console.log('hi')")}
CORRECTED = [
    Turn("Let me work that out.", [python("digits = str(2 ** 1000)\nprint(sum(digits))")]),
    Turn(
        "They must be numbers first.",
        [python("digits = str(2 ** 1000)\nprint(sum(map(int, digits)))")],
    ),
    lambda request: f"The digits add up to **{request.results[0].split()[-1]}**.",
]


def interpret(server, call):
    answer = server.request("POST", "/api/interpret", call.arguments)
    assert answer.status == 200, answer.body
    return answer.json()


def printed(server, call):
    result = interpret(server, call)
    assert result["error"] is None, result
    return result["stdout"]


def question_box(page):
    return page.get_by_label("Question", exact=True)


def ask(page, prompt):
    question_box(page).fill(prompt)
    page.keyboard.press("Enter")


def await_answer(page):
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    expect(page.locator("[data-cursor]")).to_have_count(0)


def workers_of(server, language):
    """The Node processes of this server's executor."""
    executor = server.pid_of("executor")

    def is_below_executor(pid):
        while pid > 1 and pid != executor:
            pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        return pid == executor

    found = []
    for pid in pids_with(f"worker.mjs\0{language}\0"):
        with contextlib.suppress(OSError):
            found += [pid] if is_below_executor(pid) else []
    return found


class Chat:
    """A server, and its model, whose script each test writes. A context manager."""

    def __init__(self, home, provider, **settings):
        self.provider = provider
        self.steps = []
        self.model = ModelServer(iter(lambda: self.steps.pop(0) if self.steps else "?", None))
        self.stack = contextlib.ExitStack()
        self.stack.enter_context(self.model)
        settings = {**PATIENT, **self.model.settings(provider), **settings}
        self.server = self.stack.enter_context(Server(home, **settings))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stack.close()

    def script(self, *steps):
        self.steps[:] = steps
        self.model.requests.clear()

    @contextlib.contextmanager
    def stream(self, prompt="Go.", **more):
        """Gives the events as they come, and then hangs up."""
        address = self.server.url.removeprefix("http://")
        with contextlib.closing(http.client.HTTPConnection(address, timeout=300)) as connection:
            body = json.dumps({"prompt": prompt, **more})
            connection.request("POST", "/api/chat", body, {"Content-Type": "application/json"})
            with connection.getresponse() as answer:
                assert answer.status == 200, answer.read()
                assert answer.headers["content-type"] == "application/x-ndjson"
                assert answer.headers["cache-control"] == "no-store"
                yield map(json.loads, answer)

    def ask(self, prompt="Go.", **more):
        with self.stream(prompt, **more) as events:
            return list(events)
