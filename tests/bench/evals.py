"""`fixrunner eval`: against a script, and as the number of runs grows."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.measuring import (
    BUILD,
    FIXTURE,
    QUIET_NPM,
    as_large,
    as_long,
    call,
    faster,
    medians,
    peak_memory,
    timed,
)
from tests.e2e.harness import Server, wait_for, write_files
from tests.e2e.json_lines import jsonl

JOBS = 2
CANDIDATES = 20
POLLS = 7


def eval_command(folder, samples):
    files = [folder / "suite.jsonl", "--predictions", folder / "predictions.jsonl"]
    flags = ["--samples", str(samples), "--jobs", str(JOBS), "--confirm", "0", "--json"]
    return [BUILD / "bin/fixrunner", "eval", *files, *flags]


def measure_candidates(scratch, rounds):
    project = scratch / "project"
    shutil.copytree(FIXTURE / "repo", project, ignore=shutil.ignore_patterns("package-lock.json"))
    fix = (FIXTURE / "fix.diff").read_text()
    patches = [
        f"{fix}--- /dev/null\n+++ b/src/note.txt\n@@ -0,0 +1 @@\n+{n}\n" for n in range(CANDIDATES)
    ]
    task = {"id": "invoice", "source": {"path": "project"}, "commands": {"build": ""}}
    predictions = [{"instance_id": "invoice", "model_patch": patch} for patch in patches]
    write_files(scratch, {"suite.jsonl": jsonl([task]), "predictions.jsonl": jsonl(predictions)})

    def try_one(patch, parent):
        folder = shutil.copytree(project, tempfile.mkdtemp(dir=parent), dirs_exist_ok=True)
        subprocess.run(["git", "apply"], cwd=folder, input=patch, text=True, check=True)
        call(["npm", "install"], cwd=folder, **QUIET_NPM)
        call(["npm", "test"], cwd=folder, **QUIET_NPM)

    def script(folder):
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(try_one, patches, [folder] * CANDIDATES))

    def evaluate(home):
        env = {**os.environ, "FIXRUNNER_HOME": home}
        done = subprocess.run(
            eval_command(scratch, CANDIDATES), env=env, capture_output=True, check=True
        )
        assert json.loads(done.stdout)["verdicts"] == {"fixed": CANDIDATES}

    def in_new_folder(work):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            return timed(work, folder)

    contestants = {"script": lambda: in_new_folder(script), "eval": lambda: in_new_folder(evaluate)}
    took = medians(contestants, rounds, pause=0.2)
    return [faster("Evaluate 20 patches", took["eval"], "a script", took["script"], 3)]


def disk_use(folder):
    """Files come and go meanwhile, which du only warns of."""
    done = subprocess.run(["du", "-sB1", folder], capture_output=True, text=True, check=False)
    return int(done.stdout.split()[0])


def run_trivially(folder, runs):
    """Gives the time per run, and the peaks of the services' memory and of the workspaces."""
    commands = {"install": "", "test": "test -e fixed"}
    ids = [str(n) for n in range(runs // 10)]
    patch = "--- /dev/null\n+++ b/fixed\n@@ -0,0 +1 @@\n+yes\n"
    files = {
        "project/ballast": os.urandom(1 << 20),
        "suite.jsonl": jsonl(
            {"id": n, "source": {"path": "project"}, "commands": commands} for n in ids
        ),
        "predictions.jsonl": jsonl({"instance_id": n, "model_patch": patch} for n in ids),
    }
    write_files(folder, files)
    with Server(folder / "home") as server, (folder / "report").open("w+") as report:
        start, disk = time.perf_counter(), 0
        options = {"env": server.cli.env, "stdout": report, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(eval_command(folder, 10), **options) as command:
            while command.poll() is None:
                disk = max(disk, disk_use(folder / "home/workspaces"))
                time.sleep(0.1)
        seconds = time.perf_counter() - start
        report.seek(0)
        assert json.load(report)["verdicts"] == {"fixed": runs}
        memory = sum(peak_memory(server.pid_of(name)) for name in ("orchestrator", "executor"))
    return seconds / runs, memory, disk


def poll_while_running(folder, tasks):
    """Gives the time and size of the whole reply, and of the poll after a task's 100 results."""
    hang = {"install": False, "test": ["node", "-e", "setInterval(() => {}, 1000)"]}
    source = {"type": "localPath", "path": str(write_files(folder / "project", {"file": ""}))}
    row = {"source": source, "commands": hang, "predictions": [None]}
    rows = [{**row, "id": str(n)} for n in range(tasks)]
    for last in rows[-POLLS - 1 :]:
        last["predictions"] = [""]
    with Server(
        folder / "home", ALLOW_CUSTOM_REPO_PATHS="true", TEST_TIMEOUT_SECONDS="999"
    ) as server:
        started = server.request("POST", "/api/evals", {"tasks": rows, "samples": 100, "jobs": 1})
        path = f"/api/evals/{started.json()['id']}"

        def next_run():
            running = wait_for(
                lambda: server.read("/api/runs?status=running")["runs"], "a run", 900
            )
            return running[0]["id"]

        def get(query):
            start = time.perf_counter()
            answer = server.request("GET", path + query)
            return time.perf_counter() - start, len(answer.body)

        polls = []
        for _ in range(POLLS):
            run_id = next_run()
            revision = server.read(f"{path}?limit=1")["revision"]
            server.request("POST", f"/api/runs/{run_id}/cancel")
            server.wait_run(run_id)
            next_run()
            polls.append(get(f"?since={revision}"))
        return statistics.median_low(get("") for _ in range(3)), statistics.median_low(polls)


def measure_polls(scratch):
    _, small = poll_while_running(scratch / "small", 10)
    whole, large = poll_while_running(scratch / "large", 1000)
    return [
        as_long("Poll for changes, of 100,000 samples", large[0], "of 1,000", small[0], 2),
        as_long(
            "Reply to a poll for changes, of 100,000 samples",
            large[1],
            "of 1,000",
            small[1],
            1.1,
            "{:,} B".format,
            "large",
        ),
        faster("The same poll", large[0], "the whole reply", whole[0], 20),
    ]


def measure(scratch, rounds):
    few, many = (run_trivially(scratch / str(runs), runs) for runs in (200, 2000))
    return [
        *measure_candidates(scratch, max(1, rounds // 3)),
        as_long("Time per run, of 2,000", many[0], "of 200", few[0], 1.5),
        as_large("Peak memory, with 2,000 runs", many[1], "200", few[1], 1.5),
        as_large("Peak of workspaces, with 2,000 runs", many[2], "200", few[2], 1.5),
        *measure_polls(scratch),
    ]
