"""What `mine --format harbor` writes. tests/images builds and runs such tasks."""

import json
import re

import real_harbor
from harbor_tasks import mine_one
from harness import SUM_PROJECT


def test_harbor_loads_a_mined_task_whose_image_has_neither_fix_nor_hidden_test(cli, tmp_path):
    tests = SUM_PROJECT["sum.test.js"]
    before = SUM_PROJECT | {"sum.test.js": re.sub(r"test\('adds'.*\n", "", tests)}
    after = {"sum.js": "module.exports = (a, b) => a + b;\n", "sum.test.js": tests}

    folder = mine_one(cli, tmp_path, before, after, "--install", "", "--confirm", 0)

    [task] = real_harbor.ask(real_harbor.load_task, folder)
    assert task["instruction"].startswith("Make the sum add its terms\n") and task["has_solution"]
    assert len(task["config"]["metadata"]["commit"]) == 40
    assert re.match(r"FROM node:\d+\n", (folder / "environment/Dockerfile").read_text())
    source = folder / "environment/source"
    assert {one.name: one.read_text() for one in source.iterdir()} == before
    assert (folder / "tests/files/sum.test.js").read_text() == tests
    wanted = json.loads((folder / "tests/task.json").read_text())["mustPass"]
    assert wanted == ["sum.test.js > adds", "sum.test.js > keeps zero"]
