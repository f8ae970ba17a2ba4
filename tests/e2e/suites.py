"""Suites of the tiny `sum` project, and `fixrunner eval` on them."""

import contextlib
import json
import signal

from harness import SUM_FIX, SUM_PROJECT, make_diff, wait_for, write_files
from json_lines import jsonl

COMMANDS = {"install": "", "test": "node --test"}
HANG = {"install": False, "test": ["node", "-e", "setInterval(() => {}, 1000)"]}
IDLE = make_diff(SUM_PROJECT, {"sum.js": SUM_PROJECT["sum.js"] + "// Nothing.\n"})
BREAKING = make_diff(SUM_PROJECT, {"sum.js": "module.exports = () => 5;\n"})


def task(task_id, **keys):
    return {"id": task_id, "source": {"path": "sum"}, "commands": COMMANDS, **keys}


def write_suite(folder, tasks, files=None):
    """Gives the suite's path. Beside it are the project `sum`, fix.diff and idle.diff."""
    write_files(folder / "sum", SUM_PROJECT)
    patches = {"fix.diff": SUM_FIX, "idle.diff": IDLE}
    return (
        write_files(folder, {**patches, "suite.jsonl": jsonl(tasks), **(files or {})})
        / "suite.jsonl"
    )


def prediction(task_id, patch, model="candidate"):
    return {"instance_id": task_id, "model_name_or_path": model, "model_patch": patch}


def write_predictions(path, patches):
    """`patches` has pairs of a task's id and a diff."""
    path.write_text(jsonl(prediction(task_id, patch, path.stem) for task_id, patch in patches))
    return path


def evaluate(cli, *args, code=0, **settings):
    result = cli.run("eval", *args, "--json", **settings)
    assert result.returncode == code, result.stderr + result.stdout
    return json.loads(result.stdout)


def verdicts(report):
    return [result["verdict"] for result in report["results"]]


def show(cli, run_or_eval_id):
    return json.loads(cli.run("show", run_or_eval_id, "--json").stdout)


def all_runs(cli):
    return json.loads(cli.run("runs", "--limit", 500, "--json").stdout)["runs"]


def rest_task(task_id, source, *predictions, **keys):
    commands = {"install": False, "test": ["node", "--test"]}
    given = {"predictions": list(predictions)} if predictions else {}
    return {"id": task_id, "source": source, "commands": commands, **given, **keys}


def start_eval(server, **request):
    answer = server.request("POST", "/api/evals", {"confirm": 0, **request})
    assert answer.status == 202, answer.body
    return answer.json()["id"]


def wait_eval(server, eval_id, until=lambda report: report["state"] != "running"):
    def poll():
        answer = server.request("GET", f"/api/evals/{eval_id}")
        return answer.json() if answer.status == 200 and until(answer.json()) else None

    return wait_for(poll, f"evaluation {eval_id}", seconds=300)


# The patch that makes QUICK pass. Such a run takes a few milliseconds.
MARK = "--- /dev/null\n+++ b/fixed\n@@ -0,0 +1 @@\n+yes\n"
QUICK = {"install": "", "test": "test -e fixed"}


def judge_marks(cli, folder, name, *samples):
    """Has `fixrunner eval` judge a predictions file for each sample, and gives its report.

    A sample has a sign for each task: + fixes it, - does not, and a space is no prediction.
    """
    ids = [f"task-{number}" for number in range(len(samples[0]))]
    suite = write_suite(folder, [task(one, commands=QUICK) for one in ids])
    flags = []
    for number, signs in enumerate(samples):
        patches = [
            (one, MARK if sign == "+" else IDLE)
            for one, sign in zip(ids, signs, strict=True)
            if sign != " "
        ]
        flags += ["--predictions", write_predictions(folder / f"{number}.jsonl", patches)]
    return evaluate(cli, suite, *flags, "--name", name, "--confirm", 0)


@contextlib.contextmanager
def evaluating(server, *args):
    """Gives the short id of an evaluation that the command line begins and follows."""
    with server.cli.start("eval", *args) as command:
        yield command.stderr.readline().split()[1].rstrip(":")
        command.send_signal(signal.SIGINT)
        command.communicate()
