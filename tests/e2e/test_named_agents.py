"""What is decided about a named agent before it is installed. real_agents.py runs the agents."""

import tomllib

from harness import ROOT, Server, write_files

from tests.fakes.model_server import ModelServer
from tools.corpus.ecosystems import ALL_TASKS
from tools.corpus.suite import REPORTS

FIX = "sed -i 's/a - b/a + b/' sum.js"


def own_program(folder, name, script):
    tool = write_files(folder, {f"bin/{name}": f"#!/bin/sh -e\n{script}\n"})
    (tool / "bin" / name).chmod(0o755)
    return str(tool)


def test_a_missing_key_and_a_model_for_a_command_are_refused_with_no_run(cli, project):
    with ModelServer([]) as model:
        settings = {**model.settings("anthropic"), "OPENAI_BASE_URL": model.url}
        no_key = cli.run("fix", project, "--agent", "codex", **settings)
        no_name = cli.run("fix", project, "--agent", "mine", "--model", "m", **settings)

    assert (no_key.returncode, "set OPENAI_API_KEY" in no_key.stderr) == (2, True)
    assert (no_name.returncode, "aider, claude-code, codex" in no_name.stderr) == (2, True)
    assert (no_key.stdout, no_name.stdout, model.requests) == ("", "", [])


def test_a_granted_program_with_an_agents_name_is_still_a_command(cli, project, tmp_path):
    tool = own_program(tmp_path / "tool", "aider", f'[ "$MODE" = fast ]; {FIX}')
    run = cli.fix(project, "--agent", "aider", AGENT_READ_ONLY_PATHS=tool, AGENT_ENV="MODE=fast")

    assert (run["verdict"], run["model"]) == ("fixed", None)


def test_an_agent_that_cannot_be_installed_is_a_fault(cli, project, sandbox):
    with ModelServer([]) as model:
        registry = {"npm_config_registry": model.url, "npm_config_fetch_retries": "0"}
        settings = {**model.settings("openai"), **registry, "INSTALL_MACHINE_CACHES": "false"}
        run = cli.fix(project, "--install", "", "--agent", "codex", **settings)

    assert run["verdict"] == "infra_error"
    assert "The install of @openai/codex" in run["message"]


def test_network_clients_get_no_key_and_with_a_setting_no_grants(tmp_path, project, sandbox):
    with ModelServer([]) as model:
        settings = {
            **model.settings("openai"),
            "ALLOW_CUSTOM_REPO_PATHS": "true",
            "ALLOWED_COMMANDS": "npm,sh",
            "NETWORK_AGENT_GRANTS": "none",
            "AGENT_ENV": "MODE=fast",
            "AGENT_READ_ONLY_PATHS": own_program(tmp_path / "tool", "mine", "true"),
            "AGENT_ALLOWED_HOSTS": model.url.removeprefix("http://"),
        }
        script = f"""echo "mode:$MODE"; command -v mine || echo no path
            curl -s -o /dev/null -d {{}} {model.url}/v1/messages || echo no host
            sed 's/adds/adds both/' sum.test.js > both.test.js"""
        request = {"source": {"type": "localPath", "path": str(project)}, "maxAttempts": 2}
        with Server(tmp_path / "home", **settings) as server:
            refused = server.request("POST", "/api/runs", {**request, "agent": ["codex"]})
            listed = server.read("/api/config")["namedAgents"]
            started = server.start_run(**request, agent=["sh", "-c", script], issue="2 + 3 is -1.")
            run = server.wait_run(started)
            steps = server.read(f"/api/runs/{run['id']}/trajectory")["steps"]
            # The owner's own key matters only to a named agent.
            shell = {"ANTHROPIC_API_KEY": "in-this-shell", "ANTHROPIC_BASE_URL": model.url}
            plain = server.cli.run("fix", project, "--engine", "none", **shell)
            named = server.cli.run("fix", project, "--agent", "claude-code", **shell)

    assert (plain.returncode, named.returncode, "ANTHROPIC_API_KEY" in named.stderr) == (1, 2, True)
    assert (refused.status, "NETWORK_AGENT_GRANTS=all" in refused.json()["error"]) == (403, True)
    assert {"name": "codex", "refusal": refused.json()["error"]} in listed
    in_each_phase = [step["message"] for step in steps if step["source"] == "agent"]
    assert (in_each_phase, model.requests) == (["mode:\nno path\nno host\n"] * 2, [])


def test_the_manual_has_each_agents_version_and_the_corpus_a_report_for_each_task():
    table = tomllib.loads((ROOT / "orchestrator/engines/agents/agents.toml").read_text())
    manual = (ROOT / "docs/agents.md").read_text()
    for name, agent in table["agents"].items():
        assert f"| `{name}` | `{agent['package']}` {agent['version']} " in manual
    assert sorted(REPORTS) == sorted(task.id for task in ALL_TASKS)
