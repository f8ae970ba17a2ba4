"""The input tokens of one scripted repair, in the built-in loop and in the real mini-swe-agent."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.bench.measuring import BUILD, ROOT, Row, as_long, call
from tests.fakes.model_server import KEY, Call, ModelServer, Turn

MINI = BUILD / "tools/mini-swe-agent"
# Bugs of the corpus: the test command, a name to search for, and the file and lines to read.
BUGS = {
    "qs-proto": ("npm test", "parseObject", "lib/parse.js", "105,150"),
    "sqlparse-lexer": ("python3 -m pytest", "get_tokens", "sqlparse/lexer.py", "25,85"),
    "go-semver-ranges": ("go test ./...", "constraintCaret", "constraints.go", "470,530"),
}
# LiteLLM, which mini-swe-agent installs, carries this tokenizer's vocabulary.
COUNT = """
import json, sys, litellm
print(json.dumps([
    sum(litellm.token_counter("gpt-4", messages=r["messages"], tools=r["tools"]) for r in requests)
    for requests in json.load(sys.stdin)
]))
"""


def tokens_of(conversations: list[list[dict[str, object]]]) -> list[int]:
    counted = subprocess.run(
        [MINI / "bin/python", "-c", COUNT],
        input=json.dumps(conversations),
        env={**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return list(json.loads(counted.stdout))


def bash(command: str) -> Turn:
    return Turn("Next.", [Call("bash", {"command": command})])


def conversations_on(bug: str, scratch: Path) -> list[list[dict[str, object]]]:
    """Our requests, and then mini-swe-agent's. Both must end in a fix."""
    test, name, path, lines = BUGS[bug]
    call([sys.executable, "-m", "tools.corpus", "build", bug, "--out", scratch], cwd=ROOT)
    steps = [
        bash(test),
        bash(f"git grep -n {name}"),
        bash(f"sed -n {lines}p {path}"),
        bash(f"git apply <<'END_OF_DIFF'\n{(scratch / bug / 'fix.diff').read_text()}END_OF_DIFF"),
        bash(test),
    ]
    fix = [BUILD / "bin/fixrunner", "fix", scratch / bug / "repo", "--confirm", "0"]
    home = str(scratch / "home")
    with ModelServer([*steps, "Done."]) as ours:
        call(fix, FIXRUNNER_HOME=home, **ours.settings("openai"))

    # It gets our sandbox, and none of our briefing.
    task = f"Make the failing tests pass. The test command is: {test}"
    agent = shlex.join(["mini", "-y", "--exit-immediately", "-m", "openai/scripted", "-t", task])
    with ModelServer([*steps, bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]) as theirs:
        call(
            [*fix, "--agent", agent],
            FIXRUNNER_HOME=home,
            AGENT_READ_ONLY_PATHS=str(MINI.resolve()),
            AGENT_ALLOWED_HOSTS=theirs.url.removeprefix("http://"),
            AGENT_ENV=f"OPENAI_API_KEY={KEY},OPENAI_API_BASE={theirs.url}/v1,MSWEA_CONFIGURED=true,"
            "MSWEA_COST_TRACKING=ignore_errors,LITELLM_LOCAL_MODEL_COST_MAP=True",
        )
    assert len(ours.requests) == len(theirs.requests) == len(steps) + 1
    return [[request.body for request in model.requests] for model in (ours, theirs)]


def measure(scratch: Path, _rounds: int) -> list[Row]:
    counts = tokens_of([one for bug in BUGS for one in conversations_on(bug, scratch)])
    works = [f"Repair `{bug}`" for bug in BUGS]
    return [
        as_long(work, ours, "mini-swe-agent", theirs, 1, unit="{:,} tokens".format, word="many")
        for work, ours, theirs in zip(works, counts[::2], counts[1::2], strict=True)
    ]
