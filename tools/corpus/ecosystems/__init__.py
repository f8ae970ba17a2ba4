"""One module for each package registry, with its kind of Task and its list of TASKS."""

from tools.corpus.ecosystems import crates, go, npm, pypi
from tools.corpus.task import Task

ALL_TASKS: tuple[Task, ...] = (*npm.TASKS, *pypi.TASKS, *go.TASKS, *crates.TASKS)
