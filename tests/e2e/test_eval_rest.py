"""What REST has for the pages of evaluations: uploaded suites, parts, resuming and lists."""

import json

import pytest
from harness import SUM_FIX, SUM_PROJECT, Server, wait_for
from json_lines import jsonl
from rest_helpers import PASS_AT_ONCE, make_zip, upload
from suites import (
    HANG,
    IDLE,
    evaluating,
    judge_marks,
    prediction,
    rest_task,
    start_eval,
    task,
    verdicts,
    wait_eval,
    write_suite,
)

from tests.fakes.model_server import ModelServer

IN_SUM = {f"sum/{path}": text for path, text in SUM_PROJECT.items()}


def upload_id(server, files):
    return upload(server, files)["uploadId"]


def test_an_uploaded_suite_is_judged_without_its_answers(server):
    no_answers = """
        const names = require("node:fs").readdirSync(".");
        require("node:test")("no answers", () =>
          require("node:assert").deepEqual(names.filter((name) => /diff|jsonl/.test(name)), []));
    """
    tasks = [
        task("here", source={"path": "."}, referencePatch="./fix.diff"),
        task("zipped", source={"path": "../vendor/sum.zip"}),
        task("unpredicted", source={"path": "../vendor/sum.zip"}),
    ]
    predictions = jsonl(
        [prediction("here", SUM_FIX, "my-model"), prediction("zipped", IDLE, "my-model")]
    )
    files = {
        **{f"all/{path}": text for path, text in IN_SUM.items()},
        "all/sum/tasks.jsonl": "\ufeff" + jsonl(tasks).replace("\n", "\r\n").strip(),
        "all/sum/files.test.js": no_answers,
        "all/sum/fix.diff": SUM_FIX,
        "all/sum/copy.jsonl": predictions,
        "all/vendor/sum.zip": make_zip(SUM_PROJECT),
    }
    given = [{"uploadId": upload_id(server, {"p.jsonl": predictions})}]
    eval_id = start_eval(server, files={"uploadId": upload_id(server, files), "predictions": given})
    report = wait_eval(server, eval_id)
    assert (report["name"], verdicts(report)) == ("my-model", ["fixed", "not_fixed", "no_patch"])
    assert report["warnings"] == ["p.jsonl has no prediction for 1 task; each counts as no_patch"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("{oops", "suite.jsonl:2: not valid JSON"),
        (task("a"), 'suite.jsonl:2: the id "a" is repeated from suite.jsonl:1'),
        (task("b", source={"path": "other"}), 'suite.jsonl:2: source names "other", which is not'),
        (task("b", source={"path": "sum", "ref": "v1"}), "suite.jsonl:2: source.ref needs a git"),
        (task("b", testPatch="sum"), 'suite.jsonl:2: testPatch names "sum", which is a folder'),
        (task("b", commands={"test": "sh t"}), 'suite.jsonl:2: task "b": Command not allowed: sh'),
    ],
    ids=lambda value: "",
)
def test_a_bad_row_of_an_uploaded_suite_is_named(server, second, message):
    rows = jsonl([task("a")]) + (second if isinstance(second, str) else json.dumps(second))
    suite = {"uploadId": upload_id(server, {"suite.jsonl": rows})}
    # The zip loses the folder around its files, and the suite still finds them by its name.
    files = {"suite": suite, "uploadId": upload_id(server, IN_SUM)}
    answer = server.request("POST", "/api/evals", {"files": files})
    assert (answer.status, answer.json()["error"][: len(message)]) == (400, message)


def test_large_json_in_an_upload_is_passed_over_or_refused(server):
    data = json.dumps([{"points": [{}] * 300_000}])
    files = {**IN_SUM, "data.json": data, "suite.json": json.dumps([task("a")], indent=1)}
    eval_id = start_eval(server, engine="none", files={"uploadId": upload_id(server, files)})
    assert len(wait_eval(server, eval_id)["results"]) == 1

    huge = upload_id(server, {"suite.json": "[" + "0," * 2_000_000 + "0]"})
    answer = server.request("POST", "/api/evals", {"files": {"uploadId": huge}})
    assert (answer.status, "may hold 2000000 values" in answer.json()["error"]) == (400, True)


def test_an_uploaded_suite_reaches_nothing_on_the_disk(server, tmp_path):
    folder = write_suite(tmp_path, []).parent
    for keys in (
        {"referencePatch": f"{folder}/fix.diff"},
        {"testPatch": "../" * 20 + f"{folder}/fix.diff"},
        {"source": {"path": f"{folder}/sum"}},
    ):
        files = upload_id(server, {**IN_SUM, "suite.jsonl": jsonl([task("a", **keys)])})
        answer = server.request("POST", "/api/evals", {"files": {"uploadId": files}})
        assert answer.status == 400
        assert answer.json()["error"].endswith('which is not in "project.zip"')


def test_predictions_that_are_all_null_call_no_model(tmp_path):
    with ModelServer(["Done."]) as model, Server(tmp_path, **model.settings("openai")) as server:
        tasks = [rest_task("a", upload(server), None, None)]
        report = wait_eval(server, start_eval(server, samples=2, tasks=tasks))
        assert (report["engine"], verdicts(report)) == ("patch", ["no_patch"] * 2)
        assert model.requests == []


def test_pages_and_changes_add_up_to_the_whole(server):
    source = upload(server)
    tasks = [rest_task(str(number), source, None, None) for number in range(7)]
    tasks.append(rest_task("stuck", source, None, SUM_FIX, commands=HANG))
    eval_id = start_eval(server, samples=2, tasks=tasks, jobs=1)
    path = f"/api/evals/{eval_id}"
    whole = wait_eval(server, eval_id, until=lambda report: report["results"][-1]["runId"])

    pages = [server.read(f"{path}?offset={offset}&limit=3") for offset in (0, 3, 6, 9)]
    assert [page["more"] for page in pages] == [True, True, False, False]
    assert [result for page in pages for result in page["results"]] == whole["results"]
    assert all(page["verdicts"] == {"no_patch": 15} for page in pages)
    assert server.read(f"{path}?since={whole['revision']}")["results"] == []

    server.request("POST", f"{path}/cancel")
    changes = server.read(f"{path}?since={whole['revision']}")
    assert changes["results"] == server.read(path)["results"][-1:]
    assert (verdicts(changes), changes["progress"]["judged"]) == (["cancelled"], 15)
    for query in ("since=-1", "limit=0", "offset=x", "since=1&offset=1", "results=no"):
        assert server.request("GET", f"{path}?{query}").status == 400, query


@pytest.mark.parametrize(
    ("keys", "flags", "reason"),
    [
        ({"commands": {"install": "", "test": "sleep 1000"}}, [], "Command not allowed: sleep"),
        ({"commands": HANG}, ["--agent", "touch x"], "Command not allowed: touch"),
    ],
    ids=["command", "agent"],
)
def test_a_network_client_cannot_resume_what_it_could_not_start(
    server, tmp_path, keys, flags, reason
):
    with evaluating(server, write_suite(tmp_path, [task("a", **keys)]), *flags) as short_id:
        path = "/api/evals/" + server.read(f"/api/evals?search={short_id}")["evals"][0]["id"]
        server.request("POST", f"{path}/cancel")
    answer = server.read(f"{path}/resume")
    assert (answer["allowed"], reason in answer["reason"]) == (False, True), answer
    assert server.request("POST", f"{path}/resume").status == 403
    assert server.read(path)["state"] == "cancelled"


def test_every_sample_counts_in_a_comparison_whatever_the_order_of_the_files(server, tmp_path):
    samples = ["+       ", "+++++++-", "+++++   "]
    single = judge_marks(server.cli, tmp_path, "single", "++++    ")
    for order in (samples, samples[::-1]):
        three = judge_marks(server.cli, tmp_path, "three", *order)
        text = server.cli.run("compare", three["id"], single["id"]).stdout
        assert [line.split()[:2] for line in text.splitlines()[:2]] == [
            ["A", "54.2%"],
            ["B", "50.0%"],
        ]
        assert "The difference may be noise" in text


def test_runs_are_searched_folded_and_paged_both_ways(tmp_path):
    with Server(tmp_path / "home") as server:

        def listed(query):
            page = server.read(f"/api/runs?{query}")
            names = [(run["evaluation"] or {}).get("taskId") or run["id"] for run in page["runs"]]
            return names, page["previousCursor"], page["nextCursor"]

        source = upload(server)
        first = server.start_run(source=source, commands=PASS_AT_ONCE, patchName="100%_mine.diff")
        server.wait_run(first)
        report = judge_marks(server.cli, tmp_path, "Nightly", "+-+")
        last = server.start_run(source=source, commands=HANG)
        server.request("POST", f"/api/runs/{last}/cancel")
        wait_for(lambda: listed("cancelled=true")[0] == [last], "the cancellation")

        assert listed("status=error&cancelled=false")[0] == []
        assert listed("search=NIGHT+task-1")[0] == ["task-1"]
        assert listed("search=%25_")[0] == [first]
        assert sorted(listed(f"evalId={report['id']}")[0]) == ["task-0", "task-1", "task-2"]
        assert listed("foldEvals=true&status=failed")[0] == ["task-1"]
        assert len(listed("foldEvals=true")[0]) == 3

        page = listed("foldEvals=true&limit=1")
        assert page[:2] == ([last], None)
        page = listed(f"foldEvals=true&limit=1&cursor={page[2]}")
        assert listed(f"foldEvals=true&limit=1&cursor={page[2]}")[::2] == ([first], None)
        assert listed(f"foldEvals=true&limit=1&cursor={page[1]}")[:2] == ([last], None)
