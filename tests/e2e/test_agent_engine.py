"""The agent engine: what an agent gets, and which of its changes count."""

import json
import shlex

from harness import SUM_PROJECT, pids_with, wait_for, write_files
from traces import assert_stored_nowhere

from tests.fakes.model_server import ModelServer

FIX = "sed -i 's/a - b/a + b/' sum.js"
SECRET = "s3cret-0123456789"


def agent(script):
    return ["--agent", shlex.join(["sh", "-ec", script])]


def output_of(cli, run):
    steps = json.loads(cli.run("show", run["id"], "--trajectory").stdout)["steps"]
    return "".join(step["message"] for step in steps if step["source"] == "agent")


def test_it_gets_the_task_and_a_clean_repository_with_one_commit(cli, project):
    script = f'git log --oneline | wc -l; git status --short; cat "$FIXRUNNER_TASK"; {FIX}'
    run = cli.fix(project, *agent(script), "--instruction", "Mind zero.")

    assert (run["verdict"], run["engine"], run["changedFiles"]) == ("fixed", "agent", ["sum.js"])
    assert output_of(cli, run).startswith("1\nMind zero.\n")
    assert "FAILED sum.test.js > adds" in output_of(cli, run)


def test_changes_count_however_git_holds_them_less_what_is_ignored_or_generated(cli, tmp_path):
    writes = (
        "const fs = require('fs'); fs.mkdirSync('out', {recursive: true});\n"
        "fs.writeFileSync(`out/${Math.random()}`, '');\n"
        "fs.writeFileSync('stamp', `${Date.now()}`);\n"
    )
    files = {
        "sum.test.js": SUM_PROJECT["sum.test.js"] + writes,
        ".gitignore": "*.log\n!kept.log\n",
        **dict.fromkeys(["stamp", "gone.js", "same.js", "run.sh"], "1\n"),
    }
    project = write_files(tmp_path / "p", {**SUM_PROJECT, **files})
    script = f"""{FIX}; git commit -qam fix
        echo 1 > staged.js; git add staged.js; mkdir lib; echo 1 > lib/untracked.js
        git rm -q gone.js; touch same.js; chmod +x run.sh; ln -s sum.js alias.js; ln -s /etc out.js
        echo 1 > debug.log; echo 1 > kept.log; echo 1 > .aider.history; echo 2 > ':odd'
        echo '// See staged.js, untracked.js, alias.js and kept.log.' >> sum.js; npm test"""
    run = cli.fix(project, *agent(script))

    assert run["verdict"] == "fixed"
    assert run["changedFiles"] == [
        *("alias.js", "gone.js", "kept.log", "lib/untracked.js"),
        *("run.sh", "staged.js", "sum.js"),
    ]
    assert "new file mode 120000" in run["diff"]
    assert any('does not need: ":odd".' in warning for warning in run["warnings"])
    assert any("out.js" in warning for warning in run["warnings"])


def test_it_runs_again_with_feedback_in_the_same_workspace(cli, project):
    script = """if grep -q 'It passed before' "$FIXRUNNER_TASK"
        then sed -i 's/=> 5/=> a + b/' sum.js; else sed -i 's/a - b/5/' sum.js; fi"""
    run = cli.fix(project, *agent(script))

    assert run["verdict"] == "fixed"
    assert [attempt["status"] for attempt in run["attempts"][-2:]] == ["failed", "passed"]


def test_an_agent_that_exits_0_with_no_edit_has_no_patch(cli, project):
    run = cli.fix(project, *agent("echo 'the API is down'"))

    assert (run["verdict"], run["exitCode"]) == ("no_patch", 1)
    assert "the API is down" in run["message"]


def test_the_edits_of_one_that_runs_out_of_time_are_still_judged(cli, project):
    run = cli.fix(project, *agent(f"{FIX}; sleep 600"), AGENT_TIMEOUT_SECONDS="2")

    assert run["verdict"] == "fixed"
    assert any("AGENT_TIMEOUT_SECONDS" in warning for warning in run["warnings"])


def test_a_missing_agent_is_a_fault(cli, project):
    run = cli.fix(project, "--agent", "no-such-agent")

    assert (run["verdict"], run["exitCode"]) == ("infra_error", 3)
    assert "AGENT_READ_ONLY_PATHS" in run["message"]


def test_a_flood_of_output_keeps_its_head_and_its_tail(cli, project):
    run = cli.fix(project, *agent(f"seq 1000000; {FIX}"), MAX_STDIO_BYTES="2000")

    output = output_of(cli, run)
    assert output.startswith("1\n2\n")
    assert output.endswith("\n1000000\n")
    assert len(output) < 3100


def test_it_gets_only_the_granted_variables_and_they_are_stored_nowhere(cli, tmp_path, sandbox):
    leaky = SUM_PROJECT["sum.test.js"] + "console.log(Object.keys(process.env));\n"
    project = write_files(tmp_path / "p", {**SUM_PROJECT, "sum.test.js": leaky})
    script = f"""env; env > dump.txt; {FIX}
        printf 'split:%.5s' "$GRANTED"; sleep 0.5; printf '%s\\n' "${{GRANTED#?????}}" """
    settings = {"AGENT_ENV": "GRANTED, MODE=fast", "GRANTED": SECRET, "OTHER": "kept-back"}
    run = cli.fix(project, *agent(script), **settings)

    output = output_of(cli, run)
    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["sum.js"])
    for line in ("GRANTED=[GRANTED]", "MODE=fast", "split:[GRANTED]"):
        assert line in output.splitlines()
    assert "kept-back" not in output
    tested = json.dumps(run["attempts"])
    assert ("'PATH'" in tested, "GRANTED" in tested) == (True, False)
    assert any("dump.txt" in warning for warning in run["warnings"])
    assert_stored_nowhere(cli, SECRET)

    refused = cli.run("fix", project, *agent(script), AGENT_ENV="UNSET_NAME")
    assert (refused.returncode, "UNSET_NAME" in refused.stderr) == (2, True)


def test_only_the_agent_gets_the_granted_folders_and_hosts(cli, tmp_path, sandbox):
    tool = write_files(tmp_path / "tool", {"bin/repair": f"#!/bin/sh\n{FIX}\n"})
    (tool / "bin/repair").chmod(0o755)
    with ModelServer([]) as granted, ModelServer([]) as other:
        post = "curl -s -o /dev/null -d {}"
        script = f"""{post} {granted.url}/v1/messages
            ! {post} {other.url}/v1/messages
            {post} --noproxy '' {other.url}/v1/messages
            ! touch {tool}/written; repair"""
        probe = f"test ! -e {tool} && ! {post} {granted.url}/v1/messages && node --test"
        run = cli.fix(
            write_files(tmp_path / "p", SUM_PROJECT),
            *agent(script),
            *("--test", shlex.join(["sh", "-c", probe])),
            AGENT_READ_ONLY_PATHS=str(tool),
            AGENT_ALLOWED_HOSTS=granted.url.removeprefix("http://"),
        )

    assert run["verdict"] == "fixed", output_of(cli, run)
    assert (len(granted.requests), len(other.requests)) == (1, 0)
    assert not (tool / "written").exists()
    assert "AGENT_ALLOWED_HOSTS" in cli.run("show", run["id"], "--transcript").stdout


def test_network_clients_agents_are_bound_by_the_allowlist_and_can_be_cancelled(server, project):
    source = {"type": "localPath", "path": str(project)}
    refused = server.request("POST", "/api/runs", {"source": source, "agent": ["sh"]})
    assert (refused.status, "not allowed: sh" in refused.json()["error"]) == (400, True)

    endless = f"setInterval(() => '{project}', 1000)"
    run_id = server.start_run(source=source, agent=["node", "-e", endless])
    wait_for(lambda: pids_with(endless), "the agent")
    assert server.request("POST", f"/api/runs/{run_id}/cancel").json()["verdict"] == "cancelled"
    wait_for(lambda: not pids_with(endless), "the agent's end")
