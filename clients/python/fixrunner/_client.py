"""The client, and its handles on runs and evaluations."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, Unpack

from ._errors import Cancelled, Error, InputError, InvalidTask, NotJudged
from ._inputs import (
    CheckOptions,
    EvaluationOptions,
    FixOptions,
    Patch,
    ScoreOptions,
    StrPath,
    SuiteTask,
    Task,
    bytes_of,
    each_of,
    flags_of,
    write_predictions,
    write_suite,
)
from ._program import Program, find_program
from ._results import (
    Comparison,
    EvaluationResult,
    EvaluationSummary,
    Event,
    Record,
    RunResult,
    RunSummary,
    Sample,
    Score,
    load,
)

Result = TypeVar("Result", bound=Record)
Update = TypeVar("Update", bound=Record)

# An orchestrator that keeps crashing is not asked again for ever.
_MAX_RESUMES = 3


class _Work(Generic[Result, Update]):
    _result: ClassVar[Any]
    _update: ClassVar[Any]

    def __init__(self, program: Program, id: str) -> None:
        self._program = program
        self.id = id

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def read(self) -> Result:
        """How it stands now."""
        result: Result = load(self._result, self._program.read("show", "--", self.id))
        return result

    def events(self) -> Generator[Update, None, None]:
        """Follows it to its end. Leaving the loop does not cancel it."""
        with contextlib.closing(self._program.lines("show", "--events", "--", self.id)) as lines:
            for line in lines:
                yield load(self._update, line)
        self._program.disown(self.id)

    def wait(self) -> Result:
        """Gives its result at its end. An interrupt cancels it, if this client started it."""
        try:
            for _ in self.events():
                pass
        except BaseException as cause:
            is_interrupt = isinstance(cause, Cancelled) or not isinstance(cause, Error)
            if is_interrupt and self._program.owns(self.id):
                with contextlib.suppress(Error):
                    self.cancel()
            raise
        return self.read()

    def cancel(self) -> None:
        """Ends it, and waits for that. One that has ended stays as it is."""
        self._program.call("cancel", "--", self.id)
        self._program.disown(self.id)

    def detach(self) -> None:
        """Lets it go on after the client is closed, for as long as its services do."""
        self._program.disown(self.id)


class Run(_Work[RunResult, Event]):
    """One repair or check. Its events are replayed from the first."""

    _result = RunResult
    _update = Event

    def diff(self) -> bytes:
        """The change that the verdict is about, byte for byte."""
        return self._program.call("show", "--diff", "--", self.id)

    def apply(self, folder: StrPath = ".") -> None:
        """Writes the change into the folder, if it is verified."""
        self._program.call("apply", "--", self.id, os.fspath(folder))


class Evaluation(_Work[EvaluationResult, EvaluationSummary]):
    """Many runs, with statistics. Its events are its summaries, as samples end."""

    _result = EvaluationResult
    _update = EvaluationSummary

    def resume(self) -> Self:
        """Goes on with the samples that have not been judged."""
        self._program.start("eval", f"--resume={self.id}")
        return self


class Client:
    """A connection to fixrunner's services. Safe to share among threads.

    With no `server`, they are those of the data folder `home`, and are started if none run there.
    `server` is the gRPC address of a `fixrunner serve`, and `token` its ACCESS_TOKEN. `settings`
    are those of docs/settings.md, and win over the environment's.

    Closing the client cancels what it started, and so does the end of this process.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        home: StrPath | None = None,
        settings: Mapping[str, str | int] | None = None,
        program: StrPath | None = None,
    ) -> None:
        variables = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in (settings or {}).items()
        }
        if token is not None:
            variables["ACCESS_TOKEN"] = token
        if home is not None:
            variables["FIXRUNNER_HOME"] = os.path.abspath(home)
        self._program = Program(program or find_program(), server, variables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._program.close()

    def score(
        self, task: Task | SuiteTask, patches: Sequence[Patch], **options: Unpack[ScoreOptions]
    ) -> list[Score]:
        """Judges each patch by the task's tests, and gives their scores in the same order.

        Raises InvalidTask, NotJudged or Cancelled rather than blame a patch for what it did not do.
        """
        diffs = each_of(patches)
        distinct = list(dict.fromkeys(diffs))
        if not distinct:
            return []
        batch = {task.id: distinct}
        if isinstance(task, SuiteTask):
            evaluation = self.evaluate(task.suite, batch, only=[task.id], **options)
        else:
            evaluation = self.evaluate([task], batch, **options)
        result = evaluation.wait()
        for _ in range(_MAX_RESUMES):
            if result.state == "interrupted":
                result = evaluation.resume().wait()
        if result.state == "cancelled":
            raise Cancelled(f"evaluation {result.id} was cancelled")
        if result.invalid_tasks:
            raise InvalidTask(f"the task {task.id!r} is invalid. {result.invalid_tasks[0].reason}")

        samples = dict(zip(distinct, result.results, strict=True))
        scores = [_score_of(samples[diff]) for diff in diffs]
        if None in scores:
            cause = samples[diffs[scores.index(None)]].message or "The services kept stopping."
            count = f"{scores.count(None)} of {len(scores)}"
            raise NotJudged(f"{count} patches were not judged. {cause}", scores)
        return [score for score in scores if score]

    def fix(
        self,
        source: StrPath | None = None,
        patch: Patch | None = None,
        **options: Unpack[FixOptions],
    ) -> Run:
        """Starts to repair a folder, a zip or a git URL, or to judge `patch` as its fix."""
        return self._start_run("fix", source, patch, options)

    def check(
        self,
        source: StrPath | None = None,
        patch: Patch | None = None,
        **options: Unpack[CheckOptions],
    ) -> Run:
        """Starts to judge `patch`, or the source's own change, with the tests that it brings."""
        return self._start_run("check", source, patch, options)

    def evaluate(
        self,
        suite: StrPath | Sequence[Task],
        patches: Mapping[str, Sequence[Patch]] | None = None,
        **options: Unpack[EvaluationOptions],
    ) -> Evaluation:
        """Starts an evaluation of an engine, or of `patches`: each task's samples, by its id."""
        flags: dict[str, Any] = {**options}
        with tempfile.TemporaryDirectory(prefix="fixrunner-") as folder:
            if not isinstance(suite, str | os.PathLike):
                flags.setdefault("name", suite[0].id if len(suite) == 1 else None)
                suite = write_suite(suite, Path(folder))
            if patches is not None:
                flags["predictions"] = write_predictions(patches, Path(folder))
                flags.setdefault("samples", max(map(len, patches.values()), default=None))
            try:
                id = self._program.start("eval", *flags_of(flags), "--", os.fspath(suite))
            except InputError as error:
                message = re.sub(rf"{re.escape(folder)}/(\w+):(\d+)", _as_item, str(error))
                raise InputError(message.replace(f"{folder}/", "")) from None
        return Evaluation(self._program, id)

    def compare(self, a: Evaluation | str, b: Evaluation | str) -> Comparison:
        """Says whether one evaluation is really better than the other."""
        ids = [one.id if isinstance(one, Evaluation) else one for one in (a, b)]
        return load(Comparison, self._program.read("compare", "--", *ids))

    def run(self, id: str) -> Run:
        return Run(self._program, id)

    def evaluation(self, id: str) -> Evaluation:
        return Evaluation(self._program, id)

    def runs(self, limit: int = 20) -> list[RunSummary]:
        """Newest first."""
        page = self._program.read("runs", f"--limit={limit}")
        return [load(RunSummary, run) for run in page["runs"]]

    def evaluations(self, limit: int = 20) -> list[EvaluationSummary]:
        """Newest first."""
        page = self._program.read("evals", f"--limit={limit}")
        return [load(EvaluationSummary, evaluation) for evaluation in page["evals"]]

    def _start_run(
        self, command: str, source: StrPath | None, patch: Patch | None, options: Mapping[str, Any]
    ) -> Run:
        stdin = b"" if patch is None or isinstance(patch, os.PathLike) else bytes_of(patch)
        args = flags_of({**options, "patch": "-" if isinstance(patch, str | bytes) else patch})
        args += [] if source is None else ["--", os.fspath(source)]
        return Run(self._program, self._program.start(command, *args, stdin=stdin))


def _as_item(place: re.Match[str]) -> str:
    """From a line of a file that was written here, to what the caller knows it by."""
    return f"{place[1]}[{int(place[2]) - 1}]"


def _score_of(sample: Sample) -> Score | None:
    if sample.verdict in (None, "infra_error", "cancelled", "no_reward"):
        return None
    assert sample.verdict
    reward = float(sample.verdict == "fixed")
    return Score(reward, sample.verdict, sample.message or "", sample.run_id or "")
