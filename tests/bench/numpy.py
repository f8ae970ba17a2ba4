"""Programs that use numpy or pydantic, again and again, through REST."""

from functools import partial

from tests.bench.interpreters import interpret, worker_memory
from tests.bench.measuring import Row, medians, megabytes, milliseconds, timed
from tests.e2e.harness import Server

PROGRAMS = {
    "numpy, fit a line to 1,000 points": """
import numpy as np
x = np.arange(1000)
print(round(np.polyfit(x, 42 * x + np.random.normal(size=1000), 1)[0]))""",
    "pydantic, define and fill a model": """
import pydantic
class Answer(pydantic.BaseModel):
    value: int
print(Answer(value="42").value)""",
}
MAX_SECONDS = 0.05


def measure(scratch, rounds):
    with Server(scratch / "home", INTERPRETER_WORKERS="1") as server:
        run = partial(timed, interpret, int(server.url.rpartition(":")[2]), "Python")
        calls = {work: partial(run, code) for work, code in PROGRAMS.items()}
        run("print(42)")
        first = next(iter(calls.values()))()
        # With no pause, each call also waits for the one before it to be undone.
        seconds = medians(calls, rounds * 10, pause=0)
        peak = worker_memory(server.cli.home, "Python")
    limit = f"under {milliseconds(MAX_SECONDS)}"
    return [
        *(
            Row(work, milliseconds(median), miss=None if median < MAX_SECONDS else limit)
            for work, median in seconds.items()
        ),
        Row("numpy, a worker's first call", milliseconds(first)),
        Row("Python with both, peak memory", megabytes(peak)),
    ]
