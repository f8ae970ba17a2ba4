"""SWE-bench's rows in the forms in which people have them."""

import json

import pytest
import real_swebench
from harness import write_files
from json_lines import jsonl
from suites import evaluate, prediction, show
from swebench_rows import GOLD, STAND_IN, calc_row

TIME = "2023-05-31T10:00:00Z"
FLAGS = ["--repos", "repos", "--install", "", "--test", "python3 run.py", "--confirm", 0]


def task_folder(name, row, split="test"):
    lists = {key: row[key] for key in ("FAIL_TO_PASS", "PASS_TO_PASS")}
    files = {
        "task.yaml": f"\ufeffbase_commit: '{row['base_commit']}'\r\ncreated_at: {TIME}\r\n"
        f"image: example.invalid/none\r\ninstance_id: {name}\r\nlog_parser: parse_log_pytest\r\n"
        f"repo: owner/calc\r\nsplit: {split}\r\nversion: 3.10\r\n",
        "tests.json": json.dumps(lists),
        "problem_statement.md": row["problem_statement"],
        "gold.patch": row["patch"],
        "test.patch": row["test_patch"],
    }
    return {f"v5/tasks/{name}/{file}": text for file, text in files.items()}


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    row = calc_row(folder / "repos/owner+calc/repo", **{"run.py": STAND_IN})
    row |= {"log_parser": "parse_log_pytest", "created_at": "2023-05-31T12:00:00+02:00"}
    a, b, dev = ({**row, "instance_id": name} for name in ("a", "b", "dev"))
    shards = [
        ["hub/data/test-00000-of-00002.parquet", [a], "snappy"],
        ["hub/data/test-00001-of-00002.parquet", [b], "zstd"],
        ["hub/data/dev-00000-of-00001.parquet", [dev], "zstd"],
        ["bad-row.parquet", [a, {**b, "base_commit": None}], "zstd"],
    ]
    real_swebench.ask(real_swebench.write_parquet, shards, cwd=folder)
    copy = {
        **{key: value for key, value in a.items() if key.islower() and key != "patch"},
        "golden_patch": GOLD,
        "fail_to_pass": json.dumps(a["FAIL_TO_PASS"]),
        "pass_to_pass": json.dumps(a["PASS_TO_PASS"]),
        "created_at": 1685527200000,
        "version": 3.1,
    }
    files = {
        "copy.json": json.dumps([copy]),
        "many.jsonl": jsonl([a, {**b, "asOf": "2020-01-01"}, {**dev, "repo": "not/here"}]),
        "many-predictions.jsonl": jsonl(prediction(name, GOLD) for name in ("a", "b", "dev")),
        "cut.parquet": (folder / shards[0][0]).read_bytes()[:300],
        "pointer.parquet": "version https://git-lfs.github.com/spec/v1\n",
        "no-lists/task.yaml": "instance_id: a\n",
        "no-lists/test.patch": "",
        "not-yaml/task.yaml": "a: [\n",
    }
    tasks = task_folder("a", row) | task_folder("old", row, split="deprecated")
    return write_files(folder, files | tasks)


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["hub"], ["a", "b"]),
        (["hub/data/test-00001-of-00002.parquet"], ["b"]),
        (["copy.json"], ["a"]),
        (["v5", "--no-images"], ["a"]),
        (["v5/tasks/old/", "--no-images"], ["old"]),
        (["hub", "--only", "dev"], ["dev"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_each_form_reads_alike(server, forms, arguments, ids):
    report = evaluate(server.cli, *arguments, *FLAGS, "--predictions", "gold", cwd=forms)
    assert [(one["taskId"], one["resolvedBySwebenchRules"]) for one in report["results"]] == [
        (name, True) for name in ids
    ]
    run = show(server.cli, report["results"][0]["runId"])
    assert run["instruction"] == "Runs of spaces give empty words."


def test_only_passes_over_the_other_rows_and_their_predictions(server, forms):
    flags = [*FLAGS, "--predictions", "many-predictions.jsonl", "--as-of", "2021-01-01"]
    report = evaluate(server.cli, "many.jsonl", "--only", "b", "a", *flags, cwd=forms)
    dates = {one["taskId"]: show(server.cli, one["runId"])["asOf"] for one in report["results"]}
    assert dates == {"a": "2021-01-01", "b": "2020-01-01"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["many.jsonl", "--only", "a", "c"], '--only names "c", and many.jsonl has no task'),
        (["many.jsonl", "--only", "a,c", "--only", "b"], '--only names "c",'),
        (["--only", "a", "many.jsonl"], "give a SUITE before --only"),
        (["many.jsonl"], 'many.jsonl:3: --repos has no folder "not/here"'),
        (["bad-row.parquet"], "bad-row.parquet, row 2: base_commit is required"),
        (["cut.parquet"], "Invalid Parquet file"),
        (["pointer.parquet"], "pointer.parquet: it is only a Git LFS pointer"),
        (["no-lists"], "no-lists/tests.json: No such file"),
        (["not-yaml"], "not-yaml/task.yaml: while parsing"),
        (["repos"], "repos: the folder has no Parquet files"),
    ],
    ids=lambda value: "",
)
def test_what_cannot_be_read_is_named(server, forms, arguments, message):
    result = server.cli.run("eval", *arguments, *FLAGS, cwd=forms)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
