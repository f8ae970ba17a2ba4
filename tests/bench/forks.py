"""A workspace's whole life, against other sandboxes."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from tests.bench.measuring import BUILD, as_long, faster, medians

SANDBOX_RUNTIME = "tools/bench/lib/node_modules/@anthropic-ai/sandbox-runtime/dist/index.js"


@contextlib.contextmanager
def talking_to(argv, **options):
    """Gives a function that sends the program a line and reads a number back."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, **pipes, **options) as program:

        def ask(request):
            print(request, file=program.stdin, flush=True)
            return float(program.stdout.readline())

        yield ask


@contextlib.contextmanager
def executor_in(home):
    argv = [BUILD / "bin/fixrunner-executor", "--fixrunner-home", home, "--local-forks", "overlay"]
    with subprocess.Popen([*argv, "--log-level", "warn"], stdout=subprocess.PIPE) as executor:
        try:
            yield executor.stdout.readline().decode().split()[-1]
        finally:
            executor.terminate()


def measure(scratch, rounds):
    runtime_timer = ["node", Path(__file__).parent / "sandbox_runtime_timer.mjs"]
    with (
        executor_in(scratch / "executor") as address,
        talking_to([BUILD / "tests/bench/fork_timer", address]) as ours,
        talking_to(
            [*runtime_timer, BUILD / SANDBOX_RUNTIME], cwd=tempfile.mkdtemp(dir=scratch)
        ) as runtime,
    ):
        contestants = {
            "small": lambda: ours(500),
            "large": lambda: ours(50_000),
            "bare": lambda: ours("bubblewrap"),
            "runtime": lambda: runtime("true"),
        }
        took = medians(contestants, rounds * 15, pause=0.05)
    cycle = "Fork, execute `true`, release"
    return [
        as_long(cycle, took["small"], "bare bubblewrap", took["bare"], 2),
        faster(cycle, took["small"], "sandbox-runtime", took["runtime"], 3),
        as_long("The same with 50,000 files", took["large"], "500 files", took["small"], 1.5),
    ]
