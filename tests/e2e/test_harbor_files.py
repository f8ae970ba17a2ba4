"""Harbor's folders: reading tasks, building their images, and writing jobs."""

import json
import os
import shutil
import subprocess

import pytest
import real_harbor
from harbor_tasks import CHECK, docker_hub, rewards, write_task
from harness import SUM_FIX, Cli, pids_with, wait_for, write_files
from imaging import Layout, busybox, layer
from suites import IDLE, evaluate, show, task, write_predictions, write_suite

pytestmark = pytest.mark.usefixtures("sandbox")

REFERENCE = ("--engine", "reference")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    more = {"usr/bin/sleep": ("->", "busybox"), "usr/bin/chmod": ("->", "busybox"), "tmp/": ""}
    return Layout(tmp_path_factory.mktemp("base")).add("base", [busybox(), layer(more)])


@pytest.fixture(scope="module")
def hub(tmp_path_factory, base):
    with docker_hub(tmp_path_factory.mktemp("hub"), {"base": base}) as running:
        yield running


@pytest.fixture
def cli(tmp_path, hub):
    return Cli(tmp_path / "home", **hub[1])


def prebuilt(folder, image, toml="", **files):
    settings = f'[environment]\ndocker_image = "{image}"\n{toml}'
    return write_task(folder, {"task.toml": settings, "environment/Dockerfile": None, **files})


def built(cli, *args, **settings):
    """The rewards, and the tasks whose images were built."""
    result = cli.run("eval", *args, *REFERENCE, "--json", **settings)
    assert result.returncode == 0, result.stderr
    lines = [line.split() for line in result.stderr.splitlines()]
    return rewards(json.loads(result.stdout)), [it[4] for it in lines if it[:1] == ["Building"]]


def containers(cli):
    return subprocess.check_output(["buildah", "containers", "--quiet"], env=cli.env)


def test_all_that_cannot_run_is_named_at_once_and_the_rest_can_be_run(cli, tmp_path, base):
    folder = tmp_path / "set/tasks"
    causes = {
        "gpu": ({"task.toml": "[environment]\ngpus = 1"}, "it needs a GPU (environment.gpus)"),
        "compose": ({"environment/docker-compose.yaml": ""}, "it needs Compose's services"),
        "steps": (
            {"task.toml": "[[steps]]\nname = 'a'", "tests/test.sh": None},
            "it needs several",
        ),
        "typo": ({"task.toml": "\n[agent]\ntimeout_sec = 'soon'"}, "task.toml:3: agent.timeout"),
        "bare": ({"environment/Dockerfile": None}, "it has no environment/Dockerfile"),
        "untested": ({"tests/test.sh": None}, "it has no tests/test.sh"),
        "wide": ({"instruction.md": "a".encode("utf-16")}, "instruction.md is not UTF-8"),
        "leak": ({}, "tests/key is a link out of the task's folder"),
        "told": ({"instruction.md": None}, "instruction.md is a link out of the task's folder"),
    }
    for name, (files, _) in causes.items():
        write_task(folder / name, files)
    (folder / "leak/tests/key").symlink_to(write_files(tmp_path, {"key": "secret"}) / "key")
    (folder / "told/instruction.md").symlink_to(tmp_path / "key")
    prebuilt(folder / "plain", base, **{"environment/docker-compose.yml": "A file to mend."})

    refused = cli.run("eval", folder.parent)

    assert refused.returncode == 2
    for name, (_, cause) in causes.items():
        assert f"\n  {name}: {cause}" in refused.stderr
    assert "9 of 10 tasks" in refused.stderr and "--skip-unsupported" in refused.stderr
    assert json.loads(cli.run("evals", "--json").stdout)["evals"] == []
    assert not (cli.home / "built-images").exists()
    assert built(cli, folder, "--skip-unsupported") == ({"plain": 1}, [])
    assert built(cli, folder, "--only", "plain") == ({"plain": 1}, [])
    assert built(cli, f"{folder}/plain/") == ({"plain": 1}, [])


def test_a_task_is_read_as_harbor_reads_it(cli, tmp_path, base):
    toml = "workdir = '/app'\n[verifier.env]\nWANTED = '${NUMBER:-1}'\n"
    folder = prebuilt(tmp_path / "odd name: é", base, toml)
    files = {
        "instruction.md": "<!-- canary 1 -->\r\n# Canary 2\r\n\r\n# Do it\r\n# canary 3\r\n",
        "tests/test.sh": "#!/bin/sh\ngrep -q $WANTED /tests/linked/answer /dev/null && " + CHECK,
        "solution/solve.sh": "\ufeff#!/bin/sh\r\ncat given > answer\r\n",
        "environment/given": "42",
        "shared/answer": "7",
        ".gitignore": "*\n",
    }
    write_files(folder, files)
    (folder / "tests/linked").symlink_to("../shared")

    report = evaluate(cli, folder, *REFERENCE, "--env", "NUMBER=7")

    assert rewards(report) == {"odd name: é": 1}
    [theirs] = real_harbor.ask(real_harbor.load_task, folder)
    ours = show(cli, report["results"][0]["runId"])["instruction"]
    assert ours == theirs["instruction"] == "# Do it\n# canary 3\n"


def test_an_image_is_built_once_for_each_content_and_a_failure_is_its_tasks_alone(cli, tmp_path):
    folder = tmp_path / "tasks"
    dockerfile = (
        "\ufeffFROM base AS first\nCOPY number /\n"
        "FROM base\nCOPY --from=first /number /\n"
        "RUN cat > /solve <<'END' && chmod +x /solve\n"
        "#!/bin/sh\nFROM=/number\n\n# $nothing\nmkdir /app; cat $FROM > /app/answer\nEND\n"
    )
    files = {
        "environment/Dockerfile": dockerfile.replace("\n", "\r\n"),
        "environment/number": "42",
        "solution/solve.sh": "#!/bin/sh\n/solve\n",
    }
    write_task(folder / "good", files)
    write_task(folder / "good-too", files)
    write_task(
        folder / "bad", {"environment/Dockerfile": "FROM base\nRUN echo Why$((6*7)); exit 3"}
    )

    result = cli.run("eval", folder, *REFERENCE, "--json")

    got = rewards(json.loads(result.stdout))
    assert (result.returncode, got["good"], got["good-too"]) == (0, 1, 1)
    assert "did not build" in got["bad"] and "exit status 3" in got["bad"]
    assert "Why42" in result.stderr and "image of good-too" not in result.stderr
    assert built(cli, folder / "good") == ({"good": 1}, [])
    (folder / "good/environment/number").write_text("42\n")
    assert built(cli, folder / "good") == ({"good": 1}, ["good"])
    blobs = [one.stat() for one in cli.home.glob("built-images/*/image/blobs/sha256/*")]
    assert {one.st_nlink for one in blobs if one.st_size > 500_000} == {2}

    assert built(cli, folder / "good", SNAPSHOT_CACHE_MB="1") == ({"good": 1}, [])
    assert len(os.listdir(cli.home / "built-images")) == 1
    assert "1 image build" in cli.run("gc", "--older-than", "0s").stdout
    assert os.listdir(cli.home / "built-images") == []


def test_a_build_gets_the_registry_settings_and_neither_it_nor_the_image_a_secret(cli, tmp_path):
    steps = "FROM base\nRUN env; cat $PIP_CONFIG_FILE $NPM_CONFIG_GLOBALCONFIG $SSL_CERT_FILE\n"
    folder = write_task(tmp_path / "task", {"environment/Dockerfile": steps})
    npmrc = "registry=http://127.0.0.1:1/npm/\n//127.0.0.1:1/npm/:_authToken=hunter2\n"
    write_files(tmp_path, {"npmrc": npmrc, "ca.pem": "Our authority\n"})
    settings = {
        "PIP_INDEX_URL": "http://me:hunter2@127.0.0.1:1/simple",
        "npm_config_userconfig": str(tmp_path / "npmrc"),
        "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
        "https_proxy": "http://me:hunter2@127.0.0.1:2",
        "API_KEY": "hunter2",
    }

    assert built(cli, folder, **settings) == ({"task": 1}, ["task"])

    [entry] = (cli.home / "built-images").iterdir()
    log = (entry / "build.log").read_text()
    blobs = b"".join(one.read_bytes() for one in entry.glob("image/blobs/sha256/*"))
    for setting in (":1/simple", ":1/npm/", "Our authority", "https_proxy=http://127.0.0.1:2"):
        assert setting in log
    assert "hunter2" not in log and b"hunter2" not in blobs
    assert b"Our authority" not in blobs
    assert [name for name in settings if f'"{name}='.encode() in blobs] == []


def test_a_build_ends_at_its_timeout_and_with_the_command(cli, tmp_path):
    hang = {"environment/Dockerfile": 'FROM base\nRUN ["sleep", "98765"]\n'}
    slow = write_task(tmp_path / "slow", hang | {"task.toml": "environment.build_timeout_sec = 4"})

    def sleepers():
        return pids_with("sleep\0" + "98765")

    assert "4 s (environment.build_timeout_sec)" in built(cli, slow)[0]["slow"]
    assert sleepers() == []
    before = containers(cli)

    with cli.start("eval", write_task(tmp_path / "endless", hang)) as command:
        wait_for(sleepers, "the build's step")
        command.kill()
    wait_for(lambda: not sleepers() and containers(cli) == before, "the build to be tidied away")


def test_docker_image_is_used_if_it_can_be_had_and_else_the_dockerfile(cli, tmp_path, hub):
    for name, tag in {"there": "latest", "gone": "gone"}.items():
        toml = f"environment.docker_image = '{hub[0].host}/library/base:{tag}'"
        write_task(tmp_path / "tasks" / name, {"task.toml": toml, "environment/name": name})

    assert built(cli, tmp_path / "tasks") == ({"gone": 1, "there": 1}, ["gone"])
    assert built(cli, tmp_path / "tasks/there", "--no-images") == ({"there": 1}, ["there"])


def test_a_missing_builder_is_named(cli, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in ("git", "bwrap"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))

    result = cli.run("eval", write_task(tmp_path / "task", {}), PATH=str(tmp_path / "bin"))

    assert result.returncode == 2
    assert 'the Dockerfile of "task" needs buildah' in result.stderr


def load_job(out):
    [job] = real_harbor.ask(real_harbor.load_job, *(out / "jobs").iterdir())
    return job


def test_harbor_loads_the_job_of_its_own_tasks(cli, tmp_path, base):
    folder, reward = tmp_path / "set", "/logs/verifier/reward"
    for name, test in {
        "a-plain": "echo Checked; " + CHECK,
        "b-several": f"""echo '{{"reward": 0.5, "style": 1}}' > {reward}.json""",
        "c-silent": "true",
    }.items():
        prebuilt(folder / name, base, **{"tests/test.sh": test, "solution/solve.sh": None})
    prebuilt(folder / "d-unsolved", base, **{"solution/solve.sh": "true"})
    agent = "sh -c 'echo Working; mkdir /app; echo 42 > /app/answer'"

    report = evaluate(cli, folder, "--agent", agent)
    evaluate(cli, "--resume", report["id"], "--out", tmp_path / "out")

    job = load_job(tmp_path / "out")
    plain, several, silent, unsolved = job["trials"]
    assert (job["group"], job["metrics"]) == ("sh__set", [{"reward": 0.75, "style": 0.5}])
    assert plain["task_id"]["path"] == str(folder / "a-plain")
    assert (float(plain["reward.txt"]), plain["test-stdout.txt"]) == (1, "Checked\n")
    assert plain["steps"] == 2 and len(plain["task_checksum"]) == 64
    assert json.loads(several["reward.json"]) == {"reward": 0.5, "style": 1}
    assert silent["exception_info"]["exception_type"] == "RewardFileNotFoundError"
    assert unsolved["exception_info"]["exception_type"] == "InvalidTaskError"
    assert [one["reward_valid"] for one in job["trials"]] == [True, True, False, False]


def test_harbor_loads_the_job_of_any_suite(cli, tmp_path):
    suite = write_suite(tmp_path / "suite", [task("../sum é")])
    patches = write_predictions(tmp_path / "two.jsonl", [("../sum é", SUM_FIX), ("../sum é", IDLE)])

    evaluate(cli, suite, "--predictions", patches, "--samples", 2, "--out", tmp_path / "out")

    job = load_job(tmp_path / "out")
    assert (job["attempts"], job["metrics"], job["pass_at_k"]) == (2, [{"mean": 0.5}], {"2": 1})
    assert [one["verifier_result"]["rewards"]["reward"] for one in job["trials"]] == [1, 0]
    assert {one["task_name"] for one in job["trials"]} == {"../sum é"}
    assert "keeps zero" in job["trials"][0]["test-stdout.txt"]
