"""A patch that fails is a result. These are for all else."""

from collections.abc import Sequence

from ._results import Score


class Error(Exception):
    """The base of this package's exceptions."""


class InputError(Error):
    """An argument, a setting or the token was refused. The same call would be refused again."""


class InvalidTask(InputError):
    """No patch can be judged by the task, as when its install fails or its tests pass already."""


class ServiceError(Error):
    """The services could not be started or reached, or they failed."""


class NotJudged(ServiceError):
    """Some patches got no verdict, through no fault of theirs. They are `None` in `scores`."""

    def __init__(self, message: str, scores: Sequence[Score | None] = ()) -> None:
        super().__init__(message)
        self.scores = scores


class Cancelled(Error):
    """The work was ended from elsewhere: by Ctrl-C, `close` or `fixrunner cancel`."""
