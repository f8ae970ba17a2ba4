"""What the services report. Each field is a key of docs/api.md, in snake case."""

import functools
import re
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVar

Verdict = Literal[
    "fixed",
    "already_passing",
    "unproven",
    "not_fixed",
    "regressed",
    "tampered",
    "flaky",
    "no_patch",
    "not_reproduced",
    "patch_rejected",
    "install_failed",
    "build_failed",
    "no_reward",
    "infra_error",
    "cancelled",
]
Status = Literal["queued", "running", "passed", "failed", "error"]


@dataclass(frozen=True)
class Score:
    """How one patch did. `reward` is 1.0 if it is `fixed`, and else 0.0."""

    reward: float
    verdict: Verdict
    message: str
    run_id: str


@dataclass(frozen=True)
class Record:
    """`raw` is the whole JSON object, with the keys that have no field."""

    raw: dict[str, Any] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Usage(Record):
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Failure(Record):
    id: str
    message: str


@dataclass(frozen=True)
class Evidence(Record):
    kind: Literal["per_test", "exit_code"]
    control: Literal["held", "exposed", "unavailable", "off"] | None
    fixed: list[str]
    still_failing: list[str]
    broken: list[str]
    missing: list[str]
    flaky: list[str]
    vacuous: list[str]
    set_aside: list[str]
    failures: list[Failure]


@dataclass(frozen=True)
class Counts(Record):
    passed: int
    failed: int
    skipped: int


@dataclass(frozen=True)
class Attempt(Record):
    attempt_number: int
    phase: str
    status: Status
    cached: bool
    tests: Counts | None


@dataclass(frozen=True)
class HarborReward(Record):
    reward: float | None


@dataclass(frozen=True)
class HarborScore(Record):
    mean_reward: float | None
    unrewarded_samples: int


@dataclass(frozen=True)
class RunSummary(Record):
    id: str
    status: Status
    verdict: Verdict | None
    created_at: datetime


@dataclass(frozen=True)
class RunResult(RunSummary):
    message: str | None
    warnings: list[str]
    evidence: Evidence | None
    changed_files: list[str]
    diff: str | None = field(repr=False)
    attempts: list[Attempt] = field(repr=False)
    usage: Usage | None
    harbor: HarborReward | None


@dataclass(frozen=True)
class Event(Record):
    """A step of a run. The fields that its `type` lacks are None."""

    number: int
    time: datetime
    type: Literal["status", "attempt", "output", "transcript"]
    status: Status | None
    verdict: Verdict | None
    message: str | None
    attempt: Attempt | None
    text: str | None
    entry: dict[str, Any] | None


@dataclass(frozen=True)
class Estimate(Record):
    """A rate, with its 95% interval."""

    value: float | None
    low: float
    high: float


@dataclass(frozen=True)
class Progress(Record):
    ended: int
    total: int
    seconds_left: int | None


@dataclass(frozen=True)
class EvaluationSummary(Record):
    id: str
    name: str | None
    state: Literal["running", "interrupted", "cancelled", "finished"]
    created_at: datetime
    progress: Progress
    resolve_rate: Estimate
    pass_at_k: dict[str, float]
    verdicts: dict[Verdict, int]
    usage: Usage | None
    harbor: HarborScore | None


@dataclass(frozen=True)
class Sample(Record):
    task_id: str
    sample: int
    run_id: str | None
    verdict: Verdict | None
    message: str | None
    resolved_by_swebench_rules: bool | None
    harbor: HarborReward | None


@dataclass(frozen=True)
class Invalidity(Record):
    task_id: str
    reason: str


@dataclass(frozen=True)
class EvaluationResult(EvaluationSummary):
    results: list[Sample] = field(repr=False)
    invalid_tasks: list[Invalidity]


@dataclass(frozen=True)
class Flip(Record):
    task_id: str
    a: float
    b: float


@dataclass(frozen=True)
class Comparison(Record):
    paired_tasks: int
    rate_a: Estimate
    rate_b: Estimate
    difference: Estimate
    better_in_a: list[Flip]
    better_in_b: list[Flip]
    p_value: float
    significant: bool
    conclusion: str


R = TypeVar("R", bound=Record)
_types_of: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def load(kind: type[R], raw: dict[str, Any]) -> R:
    hints = _types_of(kind)
    values = {name: _convert(hint, raw.get(camel_case(name))) for name, hint in hints.items()}
    return kind(**values | {"raw": raw})


def _convert(hint: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(hint, types.UnionType):
        return _convert(typing.get_args(hint)[0], value)
    if typing.get_origin(hint) is list:
        return [_convert(typing.get_args(hint)[0], item) for item in value]
    if hint is datetime:
        return datetime.fromisoformat(value)
    return load(hint, value) if isinstance(hint, type) and issubclass(hint, Record) else value
