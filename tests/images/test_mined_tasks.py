"""Mined Harbor tasks, built and run. The Debian image stands in for their official ones."""

import os
import shlex

import pytest
from harbor_tasks import docker_hub, mine_one, rewards
from harness import SUM_PROJECT, Cli
from suites import evaluate

NODE_TESTS = SUM_PROJECT["sum.test.js"]
PYTHON_TESTS = "from calc import add\n\n\ndef test_keeps_zero():\n    assert add(2, 0) == 2\n"
# The code's file, its text with a place for the sum, other files, and the hidden tests.
PROJECTS = {
    "node": (
        "sum.js",
        "module.exports = (a, b) => {};\n",
        SUM_PROJECT | {"sum.test.js": NODE_TESTS.replace("test('adds'", "// test('adds'")},
        {"sum.test.js": NODE_TESTS},
    ),
    "python": (
        "calc.py",
        "def add(a, b):\n    return {}\n",
        {"requirements.txt": "six\n", "test_calc.py": PYTHON_TESTS},
        {"test_sum.py": "import calc, six\n\n\ndef test_adds():\n    assert calc.add(2, 3) == 5\n"},
    ),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_a_mined_task_rewards_a_whole_fix_and_nothing_else(tmp_path, language):
    file, code, files, hidden = PROJECTS[language]
    before, after = files | {file: code.format("a - b")}, hidden | {file: code.format("a + b")}
    task = mine_one(Cli(tmp_path / "home"), tmp_path, before, after)
    base = (task / "environment/Dockerfile").read_text().split()[1]
    assert base.startswith(f"{language}:")

    with docker_hub(tmp_path, {base: f"oci:{os.environ['DEBIAN_IMAGE']}"}) as (_, settings):
        cli = Cli(tmp_path / "home", **settings)

        def reward(*flags):
            return rewards(evaluate(cli, task, *flags))[task.name]

        def writing(total, more="true"):
            script = f"printf %s {shlex.quote(code.format(total))} > {file}; {more}"
            return reward("--agent", shlex.join(["sh", "-c", script]))

        assert reward("--engine", "reference") == 1
        assert reward("--engine", "none") == 0
        assert writing("b + a", more="rm *test*") == 1
        # These pass the target and break the old test, or end the process as if all had passed.
        assert writing("5", more="for it in *test*; do : > $it; done") == 0
        assert (
            writing("process.exit(0)" if language == "node" else "__import__('os')._exit(0)") == 0
        )
