"""Today's hosted APIs, as their vendors' SDKs describe them, through the real programs."""

import inspect
import json
import re
import typing

import anthropic
import openai
import pytest
from anthropic._data import DEPRECATED_MODELS
from chatting import Chat
from harness import ROOT
from repairing import repair
from sdk_types import PARAMETERS, assert_typed_as_the_sdk_says, fits

from tests.fakes.model_server import APIS, KEY, Call, HttpError, ModelServer, Turn, Usage

EDIT = Call("edit", {"path": "sum.js", "old": "a - b", "new": "a + b"})
OVERFLOW = HttpError(400, "The input (9 tokens) is longer than the model's context length (8).")


def signed_parts(request):
    return len(re.findall(r'"(signature|encrypted_content)": ', json.dumps(request.messages)))


@pytest.mark.parametrize("api", APIS)
def test_reasoning_goes_back_until_the_conversation_is_rewritten(cli, project, api):
    # OpenAI's own Chat Completions gives no reasoning.
    thinking = "" if api == "openai" else "Hm."
    look = Turn("Looking.", [Call("bash", {"command": "seq 3000"})], thinking)
    script = [look, look, OVERFLOW, Turn(calls=[EDIT], thinking=thinking), "Done."]
    run, requests = repair(cli, project, script, provider=api, MODEL_THINKING="high")

    assert run["verdict"] == "fixed"
    assert len(json.dumps(requests[3].body)) < len(json.dumps(requests[2].body))
    assert list(map(signed_parts, requests)) == ([0, 1, 2, 0, 1] if thinking else [0] * 5)
    assert_typed_as_the_sdk_says(requests)
    assert not fits(requests[0].body | {"unknown": 1}, PARAMETERS[api])
    assert not fits(requests[0].body | {"tools": [{}]}, PARAMETERS[api])


@pytest.mark.parametrize("api", ["anthropic", "responses"])
def test_the_chat_keeps_reasoning_until_it_is_trimmed_or_refused(tmp_path, api):
    def ask(prompt, history, *script):
        chat.script(*script, Turn("So it is.", thinking="Hm."))
        *said, done = chat.ask(prompt, history=history)
        assert "".join(event["text"] for event in said) == "So it is."
        assert_typed_as_the_sdk_says(chat.model.requests)
        return done["history"], [(signed_parts(r), bool(r.refusal)) for r in chat.model.requests]

    with Chat(tmp_path, api) as chat:
        first, _ = ask("First? " * 999, None, Turn(calls=[Call("unknown")], thinking="Hm."))
        second, sent = ask("Second?", first)
        assert (sent, second["items"][: len(first["items"])]) == ([(2, False)], first["items"])

        trimmed, sent = ask("Third?", second, OVERFLOW)
        assert sent == [(3, False), (0, False)]
        assert ("First?" in json.dumps(trimmed), "Second?" in json.dumps(trimmed)) == (False, True)

        # As after a change of account.
        stale = re.sub(r'("(signature|encrypted_content)": ")', r"\1x", json.dumps(trimmed))
        mended, sent = ask("Fourth?", json.loads(stale))
        assert sent == [(1, True), (0, False)]
        assert ask("Fifth?", mended)[1] == [(1, False)]


def test_the_default_model_is_current_and_is_followed_to_the_responses_api(cli, project):
    script = [Turn(calls=[EDIT], thinking="Hm.", usage=Usage(900, 20)), Turn(usage=Usage(100, 1))]
    with ModelServer(script) as model:
        run = cli.fix(project, OPENAI_API_KEY=KEY, MODEL_BASE_URL=model.url)
    assert (run["verdict"], run["usage"]["inputTokens"]) == ("fixed", 1000)
    assert [request.provider for request in model.requests] == ["openai"] * 2 + ["responses"] * 2
    assert model.requests[-1].body["store"] is False
    assert model.requests[-1].body["model"] in set(openai_models()) - set(openai_shutdowns())


def test_a_retired_model_is_named_with_the_remedy(cli, project):
    with ModelServer([], models=["current"]) as model:
        run = cli.fix(project, "--model", "gpt-5", **model.settings("responses"))
    assert run["verdict"] == "infra_error"
    assert "OpenAI retired gpt-5 on 2026-12-11. Set MODEL" in run["message"]


def test_doctor_makes_the_call_that_a_run_makes(cli):
    with ModelServer([], models=["gpt-6.2-sol"]) as model:
        said = cli.run("doctor", **model.settings("openai"), MODEL_OPENAI_API="chat").stdout
    assert re.search(r"(?m)^warn\w* +model .*MODEL_OPENAI_API=responses.*MODEL_THINKING=none", said)
    assert model.requests[-1].body["max_completion_tokens"] == 16000


def test_prices_belong_to_a_model(cli, project):
    prices = {"MODEL_INPUT_PRICE": "1", "MODEL_OUTPUT_PRICE": "1", "MODEL_PRICES": "big=5/25/0.5"}
    with ModelServer([Turn("No idea.", usage=Usage(3000, 100, cache_read=2000))] * 2) as model:
        settings = model.settings("responses") | prices
        big, other = (cli.fix(project, "--model", name, **settings) for name in ("big", "other"))
        refused = cli.run("fix", project, "--model", "other", **settings, MODEL_MAX_COST_USD="1")
    assert (big["usage"]["costUsd"], other["usage"]["costUsd"]) == (pytest.approx(0.0085), None)
    assert (refused.returncode, len(model.requests)) == (2, 2)
    assert re.search(r'MODEL_MAX_COST_USD.*"other" has no prices.*MODEL_PRICES', refused.stderr)


def openai_models():
    return typing.get_args(openai.types.ChatModel)


def openai_shutdowns():
    text = " ".join(inspect.getsource(openai.types.shared.chat_model).split())
    notes = re.findall(r'- ("[^:]*"): Announced shutdown date: ([\d-]+)', text)
    return {name: date for names, date in notes for name in json.loads(f"[{names}]")}


def test_the_defaults_and_the_table_of_retirements_agree_with_the_sdks(cli):
    source = (ROOT / "orchestrator/models/retirements.cc").read_text()
    rows = re.findall(r'\{"([\d-]+)",\s*(?:R"\((.*)\)"|"(.*)")\}', source)

    def date_of(name):
        dates = (day for day, *p in rows if re.fullmatch(f"({''.join(p)})(-20[\\d-]{{6,}})?", name))
        return next(dates, None)

    shutdowns = openai_shutdowns()
    for name in openai_models():
        # Those that were gone before this program, or that take no tools, are not listed.
        if not re.search(r"audio|search|preview|chatgpt|o1-mini|-\d{4}$|\dk$", name):
            assert date_of(name) == shutdowns.get(name), name
    claudes = typing.get_args(typing.get_args(anthropic.types.Model)[0])
    assert set(filter(date_of, claudes)) == set(DEPRECATED_MODELS)
    [defaults] = re.findall(r"<(claude\S+) or (gpt\S+)>", cli.run("settings", "--example").stdout)
    assert (defaults[0] in claudes, defaults[1] in openai_models()) == (True, True)
    assert not any(map(date_of, defaults))
