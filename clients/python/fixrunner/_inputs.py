"""Options and tasks, and the flags and files that they become. The program checks them."""

import base64
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, TypedDict

from ._results import camel_case

StrPath = str | os.PathLike[str]
Patch = str | bytes | os.PathLike[str]
"""The text of a unified diff, or the `Path` of one."""
Command = str | Sequence[str]
"""A command line or its words. No shell runs it, and an empty one skips the step."""


class Options(TypedDict, total=False):
    install: Command
    test: Command
    build: Command
    directory: str
    env: Mapping[str, str]
    toolchains: Mapping[str, str]
    image: StrPath
    as_of: str
    timeout: int
    confirm: int
    runner: str
    no_cache: bool


class EngineOptions(TypedDict, total=False):
    engine: str
    model: str
    agent: Command
    max_attempts: int
    candidates: int


class RunOptions(Options, total=False):
    ref: str
    fixture: str
    only: Sequence[str]
    targets: Sequence[str]
    protect: Sequence[str]
    allow: Sequence[str]
    junit: str
    hunks: int


class FixOptions(RunOptions, EngineOptions, total=False):
    instruction: str
    issue: str
    tolerate_failing: bool
    fail_fast: bool


class CheckOptions(RunOptions, total=False):
    base: str
    require_proof: bool


class ScoreOptions(Options, total=False):
    name: str
    jobs: int
    fail_fast: bool
    repos: StrPath
    no_images: bool


class EvaluationOptions(ScoreOptions, EngineOptions, total=False):
    samples: int
    only: Sequence[str]
    predictions: Sequence[StrPath]


@dataclass(frozen=True)
class Task:
    """A broken project: a folder, a zip or a git URL. The fields are the keys of a suite's row."""

    source: StrPath
    _: KW_ONLY
    id: str = "task"
    ref: str | None = None
    test_patch: Patch | None = None
    reference_patch: Patch | None = None
    targets: Sequence[str] | None = None
    must_still_pass: Sequence[str] | None = None
    protect: Sequence[str] | None = None
    allow: Sequence[str] | None = None
    only: Sequence[str] | None = None
    instruction: str | None = None
    issue: str | None = None
    install: Command | None = None
    test: Command | None = None
    build: Command | None = None
    directory: str | None = None
    env: Mapping[str, str] | None = None
    toolchains: Mapping[str, str] | None = None
    image: StrPath | None = None
    as_of: str | None = None
    junit: str | None = None
    timeout: int | None = None


@dataclass(frozen=True)
class SuiteTask:
    """One task of a suite on disk, such as a mined one or SWE-bench's rows."""

    suite: StrPath
    id: str


def flags_of(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + {"targets": "target", "toolchains": "toolchain"}.get(name, name)
        flag = flag.replace("_", "-")
        if value is None or isinstance(value, bool):
            flags += [flag] if value else []
        elif isinstance(value, Mapping):
            flags += [f"{flag}={key}={item}" for key, item in value.items()]
        elif isinstance(value, str | int | float | os.PathLike):
            flags.append(f"{flag}={_text(value)}")
        elif name in ("install", "test", "build", "agent"):
            flags.append(f"{flag}={shlex.join(map(_text, value))}")
        else:
            flags += [f"{flag}={_text(item)}" for item in value]
    return flags


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def bytes_of(patch: Patch) -> bytes:
    if isinstance(patch, os.PathLike):
        return Path(patch).read_bytes()
    if not isinstance(patch, str):
        return memoryview(patch).tobytes()
    try:
        return patch.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # Half of a surrogate pair, as a model may write.
        return patch.encode(errors="replace")


def each_of(patches: Sequence[Patch]) -> list[bytes]:
    if isinstance(patches, str | bytes):
        raise TypeError("give a list of patches, not one patch")
    return [bytes_of(patch) for patch in patches]


def write_suite(tasks: Sequence[Task], folder: Path) -> Path:
    rows = []
    for number, task in enumerate(tasks):
        row = {camel_case(name): value for name, value in vars(task).items()}
        row["source"] = {"path": _located(task.source), "ref": row.pop("ref")}
        row["image"] = task.image and _located(task.image)
        for key in ("testPatch", "referencePatch"):
            if isinstance(row[key], os.PathLike):
                # By its own path, so that it is left out of a source that holds it.
                row[key] = os.path.abspath(row[key])
            elif row[key] is not None:
                (folder / f"{number}-{key}").write_bytes(bytes_of(row[key]))
                row[key] = f"{number}-{key}"
        rows.append(row)
    return _write_lines(folder / "tasks", rows)


def write_predictions(patches: Mapping[str, Sequence[Patch]], folder: Path) -> Path:
    rows = [
        {"instance_id": id, "model_patch": None, "model_patch_base64": base64.b64encode(p).decode()}
        for id, samples in patches.items()
        for p in each_of(samples)
    ]
    return _write_lines(folder / "patches", rows)


def _located(name: StrPath) -> str:
    """A suite's paths are relative to its file. What is not on disk may be a URL."""
    return os.path.abspath(name) if os.path.exists(name) else os.fspath(name)


def _write_lines(path: Path, rows: Sequence[object]) -> Path:
    path.write_text("".join(json.dumps(row, default=_plain) + "\n" for row in rows))
    return path


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return dict(value) if isinstance(value, Mapping) else list(value)
