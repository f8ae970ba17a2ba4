"""Harbor tasks, and a buildah that builds them with no network but loopback."""

import contextlib

from harness import write_files
from imaging import Registry, tool

CHECK = "if grep -q 42 /app/answer; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n"


def write_task(folder, files):
    """A file that is None is left out."""
    usual = {
        "task.toml": "",
        "instruction.md": "Put 42 in /app/answer.\n",
        "environment/Dockerfile": "FROM base\n",
        "tests/test.sh": "#!/bin/sh\n" + CHECK,
        "solution/solve.sh": "#!/bin/sh\nmkdir -p /app; echo 42 > /app/answer\n",
    }
    return write_files(folder, {k: v for k, v in (usual | files).items() if v is not None})


@contextlib.contextmanager
def docker_hub(folder, images):
    """Gives a registry that has the images, by their names on Docker Hub, and the settings of a
    buildah that takes it for Docker Hub and has a storage of its own."""
    with Registry(folder) as registry:
        for name, image in images.items():
            registry.push(image, f"library/{name}")
        hub = f'[[registry]]\nprefix = "docker.io"\nlocation = "{registry.host}"\ninsecure = true\n'
        storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/a"\nrunroot = "{folder}/b"\n'
        write_files(folder, {"registries.conf": hub, "storage.conf": storage})
        yield (
            registry,
            {
                "CONTAINERS_REGISTRIES_CONF": str(folder / "registries.conf"),
                "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            },
        )


def rewards(report):
    """By task. That of an invalid one is the reason."""
    own = {one["taskId"]: one.get("harbor", {}).get("reward") for one in report["results"]}
    return own | {one["taskId"]: one["reason"] for one in report["invalidTasks"]}


def mine_one(cli, folder, before, after, *flags):
    """Gives the Harbor task of a history with these two commits."""
    git = ["git", "-C", folder / "repo", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for message, files in {"Begin": before, "Make the sum add its terms": after}.items():
        write_files(folder / "repo", files)
        for words in (["init", "-q"], ["add", "--all"], ["commit", "-qm", message]):
            tool(*git, *words)
    mined = cli.run("mine", folder / "repo", "-o", folder / "out", "--format", "harbor", *flags)
    assert mined.returncode == 0, mined.stderr
    tasks = list(folder.glob("out/harbor/*"))
    assert len(tasks) == 1, mined.stderr + mined.stdout
    return tasks[0]
