"""Real projects in a Debian image with Python and Node.js. `./dev test-images` makes that, and
names its layout in DEBIAN_IMAGE."""

import os

import pytest
from harness import SUM_FIX, SUM_PROJECT, Cli, make_diff, write_files
from imaging import NO_CLONING, output, shell, tool
from json_lines import jsonl
from suites import evaluate, show

PYTHON = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": (
        "import pytest\nfrom calc import add\n\n\n"
        "def test_adds():\n    assert add(2, 3) == 5\n\n\n"
        "def test_has_the_images_pytest():\n    assert '/usr/lib/' in pytest.__file__\n"
    ),
}
PYTHON_FIX = make_diff(PYTHON, {"calc.py": "def add(a, b):\n    return a + b\n"})
IMAGE = os.environ["DEBIAN_IMAGE"]


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("home"))


def assert_proved(run, test):
    assert run["verdict"] == "fixed", (run["message"], run["attempts"])
    assert run["evidence"]["fixed"] == [test]
    assert run["evidence"]["control"] == "held"


@pytest.mark.parametrize(
    "manifest",
    [
        {},
        {
            "pyproject.toml": (
                '[project]\nname = "calc"\nversion = "1"\ndependencies = ["humanize"]\n'
                '[dependency-groups]\ntest = ["pytest"]\n'
            ),
            "conftest.py": "import humanize\n\nassert '/usr/local/' in humanize.__file__\n",
        },
    ],
)
def test_python_needs_no_flags(cli, tmp_path, manifest):
    source = write_files(tmp_path, PYTHON | manifest)
    assert_proved(cli.fix(source, "--image", IMAGE, patch=PYTHON_FIX), "test_calc.py::test_adds")


def test_a_locked_install_sees_the_images_packages(cli, tmp_path):
    manifest = '[project]\nname = "calc"\nversion = "1"\n[tool.uv.workspace]\n'
    source = write_files(tmp_path, PYTHON | {"pyproject.toml": manifest})
    run = cli.fix(source, "--image", IMAGE, patch=PYTHON_FIX)
    assert run["commands"]["install"][:2] == ["uv", "sync"]
    assert_proved(run, "test_calc.py::test_adds")


def test_hooks_keep_the_images_python_path(cli, tmp_path):
    layout = tmp_path / "layout"
    tool("cp", "-r", IMAGE, layout)
    tool("umoci", "config", "--image", f"{layout}:latest", "--config.env=PYTHONPATH=/testbed/lib")
    files = {"lib/helper.py": "", "conftest.py": "import helper\n"}
    source = write_files(tmp_path / "source", PYTHON | files)
    assert_proved(cli.fix(source, "--image", layout, patch=PYTHON_FIX), "test_calc.py::test_adds")


def test_a_swebench_row_runs_by_its_script(cli, tmp_path):
    base = {"calc.py": PYTHON["calc.py"]}
    testbed = write_files(tmp_path / "layer/testbed", base)
    git = ("git", "-C", testbed, "-c", "user.name=a", "-c", "user.email=a@b")
    for words in (["init"], ["add", "."], ["commit", "-m", "base"]):
        tool(*git, *words)
    tool("cp", "-r", IMAGE, tmp_path / "layout")
    tool(
        "umoci", "insert", "--rootless", "--image", tmp_path / "layout:latest", testbed, "/testbed"
    )
    hidden = make_diff(base, {"test_calc.py": PYTHON["test_calc.py"]})
    row = {
        "instance_id": "team__calc-1",
        "repo": "team/calc",
        "base_commit": tool(*git, "rev-parse", "HEAD", text=True).strip(),
        "image": "layout",
        "patch": PYTHON_FIX,
        "test_patch": hidden,
        "FAIL_TO_PASS": ["test_calc.py::test_adds"],
        "PASS_TO_PASS": ["test_calc.py::test_has_the_images_pytest"],
        "log_parser": "parse_log_pytest",
        "eval_script": (
            f"#!/bin/bash\nset -uxo pipefail\ncd /testbed\ngit apply -v - <<'EOF'\n{hidden}EOF\n"
            ": '>>>>> Start Test Output'\npytest -rA test_calc.py\n: '>>>>> End Test Output'\n"
        ),
    }
    suite = write_files(tmp_path, {"rows.jsonl": jsonl([row])}) / "rows.jsonl"
    [result] = evaluate(cli, suite, "--engine", "reference", **NO_CLONING)["results"]
    assert_proved(show(cli, result["runId"]), "test_calc.py::test_adds")
    assert result["resolvedBySwebenchRules"]


def test_node_has_results_for_each_test(cli, tmp_path):
    flags = ("--image", IMAGE, "--install", "", "--test", "node --test")
    run = cli.fix(write_files(tmp_path, SUM_PROJECT), *flags, patch=SUM_FIX)
    assert_proved(run, "sum.test.js > adds")


def test_apt_installs_into_the_snapshot(cli, tmp_path):
    # The package adds a group, and gives a file to it.
    install = "sh -c 'apt-get update && apt-get install -y --no-install-recommends plocate'"
    source = write_files(tmp_path, PYTHON)
    run = shell(cli, source, IMAGE, "plocate --version; getent group plocate", "--install", install)
    assert "plocate:x:" in output(run)


def test_a_harbor_verifier_installs_with_apt_pip_and_uv_and_calls_its_own_server(cli, tmp_path):
    verifier = """#!/bin/bash
set -ex
apt-get update
apt-get install -y curl
pip install humanize
python3 -m http.server 8000 &
curl --retry 20 --retry-connrefused --retry-delay 1 -fo /tmp/answer http://localhost:8000/answer
uv run --no-project --with cowsay python -c 'import cowsay; print(open("/tmp/answer").read())' \\
  > /logs/verifier/reward.txt
"""
    files = {
        "task.toml": f'[environment]\ndocker_image = "oci:{os.path.abspath(IMAGE)}:latest"\n',
        "instruction.md": "Write 1 to the file answer.\n",
        "solution/solve.sh": "#!/bin/bash\necho 1 > answer\n",
        "tests/test.sh": verifier,
    }
    (result,) = evaluate(cli, write_files(tmp_path, files), "--engine", "reference")["results"]
    assert result["verdict"] == "fixed", show(cli, result["runId"])["attempts"]
