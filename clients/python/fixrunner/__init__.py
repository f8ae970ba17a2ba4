"""Start, follow and read fixrunner's runs and evaluations, and score patches."""

from ._client import Client, Evaluation, Run
from ._errors import Cancelled, Error, InputError, InvalidTask, NotJudged, ServiceError
from ._inputs import Patch, SuiteTask, Task
from ._results import (
    Attempt,
    Comparison,
    EvaluationResult,
    EvaluationSummary,
    Event,
    Evidence,
    RunResult,
    RunSummary,
    Sample,
    Score,
    Verdict,
)

__all__ = [
    "Attempt",
    "Cancelled",
    "Client",
    "Comparison",
    "Error",
    "Evaluation",
    "EvaluationResult",
    "EvaluationSummary",
    "Event",
    "Evidence",
    "InputError",
    "InvalidTask",
    "NotJudged",
    "Patch",
    "Run",
    "RunResult",
    "RunSummary",
    "Sample",
    "Score",
    "ServiceError",
    "SuiteTask",
    "Task",
    "Verdict",
]
