"""Asks the real `swebench` package. Imported, it runs itself in that package's Python."""

import contextlib
import importlib.util
import json
import subprocess
import sys
import tempfile
import types
from pathlib import Path

PYTHON = Path(__file__).parents[2] / "build/tools/swebench/bin/python"


def ask(function, *arguments, cwd=None):
    """Calls one of the functions below there."""
    result = subprocess.run(
        [PYTHON, "-I", __file__, function.__name__],
        input=json.dumps(arguments),
        cwd=cwd,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(result.stdout.splitlines()[-1])


def spec_of(row):
    return types.SimpleNamespace(**{"instance_id": "a", "eval_type": "pass_and_fail", **row})


def report_of(row, log_path):
    """None where its parser raises, which makes the instance an error."""
    from swebench.harness.grading import get_eval_report

    prediction = {"instance_id": "a", "model_patch": "any"}
    try:
        return get_eval_report(spec_of(row), prediction, log_path, include_tests_status=True)["a"]
    except IndexError:
        return None


def grade_files(rows_and_paths):
    return [report_of(row, path) for row, path in rows_and_paths]


def grade_logs(cases):
    """Each case is a row and a log. With `list_all`, its lists gain all that the log names."""
    from swebench.harness.log_parsers import PARSER_REGISTRY

    graded = []
    with tempfile.NamedTemporaryFile() as file:
        for row, log in cases:
            Path(file.name).write_bytes(log.encode())
            with contextlib.suppress(IndexError):
                parser = PARSER_REGISTRY[row["log_parser"]]
                named = parser(Path(file.name).read_text(), None) if row["list_all"] else []
                row["FAIL_TO_PASS"] += named
                row["PASS_TO_PASS"] += named
            graded.append([row, report_of(row, file.name)])
    return graded


def parsers_of_python_repositories():
    """The name of each one's parser, and every other name that those have."""
    from swebench.harness.log_parsers import PARSER_REGISTRY, python

    by_repo = {repo: one.__name__ for repo, one in python.MAP_REPO_TO_PARSER_PY.items()}
    names = [name for name, one in PARSER_REGISTRY.items() if one.__module__ == python.__name__]
    return by_repo, names


def summarise(rows, run_id):
    """The summary of the predictions and logs in the working directory."""
    from swebench.harness.reporting import make_run_report

    lines = Path("predictions.jsonl").read_text().splitlines()
    predictions = {one["instance_id"]: one for one in map(json.loads, lines)}
    return json.loads(make_run_report(predictions, rows, run_id, report_dir="theirs").read_text())


def write_parquet(files):
    """Each is a path, its rows and a compression. `created_at` becomes a timestamp column."""
    import datetime

    import pyarrow
    import pyarrow.parquet

    for path, rows, compression in files:
        for row in rows:
            row["created_at"] = datetime.datetime.fromisoformat(row["created_at"])
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        table = pyarrow.Table.from_pylist(rows)
        pyarrow.parquet.write_table(table, path, compression=compression, row_group_size=1)


if __name__ == "__main__":
    # Their own `__init__.py` take seconds to import clients that grading does not use.
    for name in ("swebench", "swebench.harness"):
        sys.modules[name] = importlib.util.module_from_spec(importlib.util.find_spec(name))
    print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
