"""Repairs by a scripted model, through `fixrunner fix`."""

import pytest

from tests.fakes.model_server import PROVIDERS, ModelServer

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def repair(cli, project, script, *flags, provider="openai", **settings):
    """Gives the run and the requests, none of which the real API would have refused."""
    with ModelServer(script) as model:
        run = cli.fix(project, *flags, **model.settings(provider) | settings)
    refusals = [request.refusal for request in model.requests if request.refusal]
    assert not refusals, refusals
    return run, model.requests
