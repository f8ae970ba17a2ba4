"""fixrunner.toml, and the flags and fields that stand for its keys."""

import json

import pytest
from harness import SUM_FIX, SUM_PROJECT, make_diff, write_files

# Passes, by TAP, if it is given what it is told to expect.
CHECK = 'echo "1..1"; test "$GREETING" = "$1" || printf "not "; echo "ok 1 - greets"\n'


def local(folder):
    return {"type": "localPath", "path": str(folder)}


def test_a_flag_wins_over_the_file_and_the_file_over_detection(cli, project):
    settings = """
        install = ""
        test = "sh check.sh '${HOME} $USER'"
        [env]
        GREETING = "${HOME} $USER"
        OTHER = 3
    """
    write_files(project, {"fixrunner.toml": settings, "check.sh": CHECK})
    shown = cli.run("fix", project, "--json")
    run = json.loads(shown.stdout)
    assert run["verdict"] == "already_passing"
    assert run["commands"]["install"] == []
    assert run["env"] == {"GREETING": "${HOME} $USER", "OTHER": "3"}
    assert "sh check.sh '${HOME} $USER'  fixrunner.toml" in shown.stderr

    run = cli.fix(project, "--env", "GREETING=a=b", "--test", "sh check.sh a=b")
    assert (run["verdict"], run["env"]) == ("already_passing", {"GREETING": "a=b", "OTHER": "3"})


def test_a_patch_can_change_neither_the_file_nor_what_it_protects(cli, project):
    files = {"fixrunner.toml": 'install = ""\nprotect = ["golden/**"]\n', "golden/a.txt": "a\n"}
    write_files(project, files)
    loosening = make_diff(files, {"fixrunner.toml": 'test = "true"\n', "golden/a.txt": "b\n"})
    run = cli.fix(project, "--confirm", "0", patch=SUM_FIX + loosening)
    assert run["verdict"] == "fixed"
    assert run["evidence"]["setAside"] == ["fixrunner.toml", "golden/a.txt"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--env", "TZ"], '--env takes NAME=VALUE, not "TZ"'),
        (["--env", "FIXRUNNER_REPO=/"], '--env cannot set "FIXRUNNER_REPO"'),
        (["--toolchain", "python="], '--toolchain: the version of "python" must be such as'),
        (["--toolchain", "pyton=3.9"], '--toolchain: there is no toolchain "pyton", only python,'),
        (["--as-of", "2023-02-30"], "--as-of must be a date"),
        (["--as-of", "01/02/2023"], "--as-of must be a date"),
        (["--directory", "../up"], "--directory must be a folder inside the source"),
        (["--directory", "sum.js"], 'the directory "sum.js" is no folder of the source'),
        (["--only=-x"], "--only takes up to"),
    ],
)
def test_a_bad_value_is_refused(cli, project, flags, message):
    result = cli.run("fix", project, *flags)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_date_that_the_install_cannot_keep_is_warned_of(cli, project):
    run = cli.fix(project, "--install", "true", "--test", "true", "--as-of", "2023-05-31")
    assert run["asOf"] == "2023-05-31"
    assert [w for w in run["warnings"] if "not those of 2023-05-31" in w]


def test_the_file_cannot_lift_the_limits_on_network_clients(server, project):
    def refusal(settings, **fields):
        write_files(project, {"fixrunner.toml": settings})
        answer = server.request("POST", "/api/runs", {"source": local(project), **fields})
        assert answer.status == 400
        return answer.body.decode()

    assert "Command not allowed: sh" in refusal('test = "sh -c true"')
    assert "env may not set PATH" in refusal('[env]\nPATH = "."')
    assert "env may not set LD_PRELOAD" in refusal("", env={"LD_PRELOAD": "./a.so"})
    assert "fixrunner.toml:2: the key" in refusal('\ntests = "npm test"')
    assert "image must be a reference" in refusal("", image="Debian 12")
    assert "env.N must be a string" in refusal("", env={"N": 1})

    write_files(project, {"fixrunner.toml": 'install = ""\ntimeout = 80000'})
    run = server.wait_run(server.start_run(source=local(project), test="node --version"))
    assert run["verdict"] == "already_passing"
    assert [w for w in run["warnings"] if "cut to this server's limits" in w]


def test_a_repeat_reads_the_file_again_and_keeps_what_was_given(server, project):
    write_files(project, {"fixrunner.toml": 'test = "node -v"\n[env]\nOLD = "1"'})
    first = server.wait_run(server.start_run(source=local(project), install="", env={"A": "b"}))
    write_files(project, {"fixrunner.toml": 'test = "node --version"\ninstall = "npm ci"'})
    again = server.request("POST", f"/api/runs/{first['id']}/repeat", {})
    run = server.wait_run(again.json()["runId"])
    assert run["commands"] == {"install": [], "test": ["node", "--version"], "build": []}
    assert run["env"] == {"A": "b"}


def test_rows_that_differ_only_in_their_environment_share_no_baseline(cli, tmp_path):
    files = {
        "app/check.sh": CHECK.replace('"$1"', '"$(cat word)"'),
        "app/word": "old\n",
        "fixrunner.toml": 'directory = "app"\ntest = "sh check.sh"\n',
    }
    write_files(tmp_path / "source", files)
    write_files(tmp_path, {"fix.diff": make_diff(files, {"app/word": "new\n"})})
    row = {"source": {"path": "source"}, "referencePatch": "fix.diff", "timeout": 60}
    rows = [{"id": "row", "env": {"GREETING": "old"}, **row}, {"id": "flag", **row}]
    suite = write_files(tmp_path, {"suite.json": json.dumps(rows)}) / "suite.json"
    flags = ["--engine", "reference", "--env", "GREETING=new", "--confirm", "0", "--json"]
    result = json.loads(cli.run("eval", suite, *flags).stdout)
    assert (result["tasks"], result["invalid"], result["resolved"]) == (2, 1, 1)


def test_a_failed_install_gives_its_cause_and_the_line_to_add(cli, tmp_path):
    manifest = {"name": "old", "scripts": {"test": "true"}}
    manifest["scripts"]["postinstall"] = "no-such-generator schema"
    run = cli.fix(
        write_files(tmp_path / "old", {**SUM_PROJECT, "package.json": json.dumps(manifest)})
    )
    assert run["verdict"] == "install_failed"
    assert "Cause: sh: 1: no-such-generator: not found." in run["message"]
    assert 'fixrunner.toml set an install that brings it: `install = "COMMAND"`' in run["message"]


def test_tests_that_cannot_load_give_their_cause_and_the_line_to_add(cli, project):
    write_files(project, {"sum.js": "require('left-out-of-the-manifest');\n"})
    message = cli.fix(project, "--install", "")["message"]
    assert "Cannot find module 'left-out-of-the-manifest'" in message
    assert "in fixrunner.toml set an install that brings it" in message
