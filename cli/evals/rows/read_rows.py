"""Prints rows that are not kept as JSON, each as a line `[place, row]`.

    read_rows.py parquet NAME       the file is on stdin
    read_rows.py main-split FOLDER  Parquet shards or SWE-bench's task folders
    read_rows.py all-splits FOLDER

The last line on stderr is a warning or, with exit status 1, why the rows cannot be read.
"""

from __future__ import annotations

import contextlib
import functools
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

PYTHON_IS_OLD = 3
TASK_FILES = {
    "patch": "gold.patch",
    "test_patch": "test.patch",
    "problem_statement": "problem_statement.md",
    "eval_script": "eval.sh",
}

Row = dict[str, Any]
Rows = Iterable[tuple[str, Row]]
# A shard or a task: its split, and what reads it.
Part = tuple[str, Callable[[], Rows]]


class TaskLoader(yaml.SafeLoader):
    """Leaves dates and versions as they are written: 3.10 is not 3.1."""


for _tag in ("float", "timestamp"):
    TaskLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


@contextlib.contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except (SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # Of a damaged file, arro3 raises nothing narrower.
        cause = getattr(error, "strerror", None) or str(error).rpartition("`Err` value: ")[2]
        sys.exit(f"{name}: {' '.join(cause.split())}")


def parquet_rows(name: object, read: Callable[[], bytes]) -> Rows:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(PYTHON_IS_OLD)
    from arro3.io import read_parquet

    number = 0
    with reading(name):
        data = read()
        if data.startswith(b"version https://git-lfs"):
            raise ValueError("it is only a Git LFS pointer; `git lfs pull` fetches the file")
        for batch in read_parquet(io.BytesIO(data)):
            columns = [column.to_pylist() for column in batch.columns]
            for values in zip(*columns, strict=True):
                number += 1
                row = zip(batch.schema.names, values, strict=True)
                yield f"{name}, row {number}", {k: v for k, v in row if is_present(v)}


def is_present(value: object) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def text_of(path: Path) -> str:
    """With its line ends, which matter in a patch."""
    with reading(path):
        return path.read_bytes().decode("utf-8-sig")


def mapping_in(path: Path, parse: Callable[[str], object]) -> Row:
    with reading(path):
        value = parse(text_of(path))
        if not isinstance(value, dict):
            raise ValueError("it must map keys to values")
        return value


def task_part(folder: Path) -> Part:
    row = mapping_in(folder / "task.yaml", lambda text: yaml.load(text, TaskLoader))

    def read() -> Rows:
        for key, name in TASK_FILES.items():
            if key == "test_patch" or (folder / name).exists():
                row[key] = text_of(folder / name)
        if re.match(r"[^\n]*\r\n", row.get("eval_script", "")):
            row["eval_script"] = row["eval_script"].replace("\r\n", "\n")
        yield str(folder), row | mapping_in(folder / "tests.json", json.loads)

    return str(row.get("split") or ""), read


def shard_part(folder: Path, path: Path) -> Part:
    words = re.split(r"[^a-z]+", str(path.relative_to(folder)).lower())
    split = next((word for word in words if word in ("test", "dev", "validation", "train")), "")
    return split, functools.partial(parquet_rows, path, path.read_bytes)


def parts_of(folder: Path) -> list[Part]:
    for pattern in ("task.yaml", "tasks/*/task.yaml", "*/task.yaml"):
        if tasks := sorted(folder.glob(pattern)):
            return [task_part(task.parent) for task in tasks]
    for pattern in ("*.parquet", "data/*.parquet", "*/*.parquet", "*/*/*.parquet"):
        if shards := sorted(folder.glob(pattern)):
            return [shard_part(folder, shard) for shard in shards]
    sys.exit(f"{folder}: the folder has no Parquet files, and no task.yaml or tasks/*/task.yaml")


def folder_rows(folder: Path, all_splits: bool) -> Rows:
    parts = parts_of(folder)
    others = {split for split, _ in parts} - {"test", ""}
    if others and not all_splits and any(split == "test" for split, _ in parts):
        parts = [part for part in parts if part[0] not in others]
        left_out = ", ".join(sorted(others))
        print(f"{folder}: its split test is read, and not {left_out}", file=sys.stderr)
    for _, read in parts:
        yield from read()


def main(mode: str, name: str) -> None:
    if mode == "parquet":
        rows = parquet_rows(name, sys.stdin.buffer.read)
    else:
        rows = folder_rows(Path(name), mode == "all-splits")
    for place, row in rows:
        print(json.dumps([place.encode(errors="replace").decode(), row], default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])
