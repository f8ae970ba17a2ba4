"""`fixrunner init`, from detection and with a scripted model."""

import tomllib

from harness import SUM_FIX, SUM_PROJECT, write_files

from tests.fakes.model_server import Call, ModelServer, Turn

# Nothing detects it, and its tests need an install and a variable.
ODD_PROJECT = {
    "README": "Run prepare.sh, then check.sh with MODE=test.\n",
    ".env": "PASSWORD=not-for-models\n",
    "prepare.sh": 'echo 5 > "$HOME/five"\n',
    "check.sh": 'set -e; test "$MODE" = test; cat "$HOME/five"; echo 1..1; echo ok 1 - five\n',
}


def attempt(settings):
    return Turn(calls=[Call("try", {"settings": settings})])


def read(path):
    return Turn(calls=[Call("read", {"path": path})])


def init(cli, folder, script, **settings):
    with ModelServer(script) as model:
        result = cli.run("init", "--model", folder, **model.settings("openai") | settings)
    assert not [request.refusal for request in model.requests if request.refusal]
    return result, model.requests


def test_it_writes_what_is_detected_and_spares_a_file_that_is_there(cli, tmp_path):
    files = {f"web/{path}": text for path, text in SUM_PROJECT.items()}
    source = write_files(tmp_path / "source", files)
    file = source / "fixrunner.toml"
    assert cli.run("init", cwd=source).returncode == 0
    text = file.read_text()
    values = tomllib.loads(text)
    assert (values["directory"], values["test"], values["build"]) == ("web", "npm test", "")
    assert '# Detected from web/package.json.\ntest = "npm test"\n' in text
    fix = SUM_FIX.replace("/sum.js", "/web/sum.js")
    assert cli.fix(source, "--confirm", "0", patch=fix)["verdict"] == "fixed"

    file.write_text("broken")
    refused = cli.run("init", source)
    assert (refused.returncode, file.read_text()) == (2, "broken")
    assert "--force" in refused.stderr
    assert (cli.run("init", source, "--print").stdout, file.read_text()) == (text, "broken")
    assert (cli.run("init", source, "--force").returncode, file.read_text()) == (0, text)


def test_with_nothing_to_detect_and_no_model_it_writes_nothing(cli, tmp_path):
    source = write_files(tmp_path / "source", ODD_PROJECT)
    assert "fixrunner init --model" in cli.run("init", source).stderr
    assert "No model is configured" in cli.run("init", source, "--model").stderr
    assert not (source / "fixrunner.toml").exists()


def test_a_model_tries_settings_until_the_tests_run(cli, tmp_path):
    source = write_files(tmp_path / "source", ODD_PROJECT)
    working = 'install = "sh prepare.sh"\ntest = "sh check.sh"\n[env]\nMODE = "test"'
    script = [
        read("README"),
        read(".env"),
        attempt('test = "sh prepare.sh && sh check.sh"'),
        attempt('test = "sh check.sh"\nenv.MODE = "test"'),
        attempt(working),
        attempt('test = "false"'),
        "Done.",
    ]
    result, requests = init(cli, source, script)

    assert result.returncode == 0, result.stderr
    assert "no test command was found" in requests[0].last_text
    told = [request.results[0] for request in requests[1:]]
    assert told[0] == ODD_PROJECT["README"]
    assert "not-for-models" not in told[1]
    assert 'fixrunner.toml:1: test is not given to a shell, so "&&"' in told[2]
    assert told[3].startswith("The tests did not run.")
    assert "five: No such file" in told[3]
    assert told[4].startswith("The tests ran.")
    text = (source / "fixrunner.toml").read_text()
    assert tomllib.loads(text) == {**tomllib.loads(working), "build": "", "toolchains": {}}
    assert cli.fix(source)["attempts"][1]["tests"]["passed"] == 1


def test_nothing_is_written_for_a_command_that_runs_no_test_or_past_the_budget(cli, tmp_path):
    source = write_files(tmp_path / "source", ODD_PROJECT)
    script = [attempt('test = "echo all pass"'), attempt('allow = ["**"]'), "Never asked for."]
    result, requests = init(cli, source, script, MODEL_MAX_TURNS="2")
    assert (result.returncode, len(requests)) == (1, 2)
    assert "MODEL_MAX_TURNS" in result.stderr
    assert not (source / "fixrunner.toml").exists()


def test_a_models_tries_have_no_env_files(cli, tmp_path):
    source = write_files(tmp_path / "source", ODD_PROJECT)
    _, requests = init(cli, source, [attempt('test = "base64 .env"'), "Done."])
    assert ".env: No such file" in requests[1].results[0]


def test_the_model_is_not_asked_if_the_detected_settings_work(cli, project):
    write_files(project, {"sum.js": "module.exports = (a, b) => a + b;\n"})
    result, requests = init(cli, project, [])
    assert (result.returncode, requests) == (0, [])
    assert tomllib.loads((project / "fixrunner.toml").read_text())["test"] == "npm test"
