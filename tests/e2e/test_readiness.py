"""`/ready` fails while runs would, and recovers with them."""

import contextlib
import os
import shutil
import sqlite3

from cluster import COMMANDS, Cluster, adding
from harness import Server, wait_for
from rest_helpers import upload
from small_disk import SmallDisk


def await_refusal(api, cause):
    def refusal():
        answer = api.request("GET", "/ready")
        return answer.status == 503 and cause in answer.json()["error"] and answer.json()["error"]

    assert "/" not in wait_for(refusal, f"/ready to say: {cause}", seconds=60)


def repair(api):
    source = upload(api, {"pause": "0"})
    return api.wait_run(api.start_run(source=source, commands=COMMANDS, patch=adding("fixed")))


def assert_recovers(api):
    wait_for(lambda: api.request("GET", "/ready").status == 200, "/ready to recover")
    run = repair(api)
    assert run["verdict"] == "fixed", run["message"]
    return run["id"]


def test_a_data_folder_that_is_deleted_and_restored(tmp_path):
    home = tmp_path / "home"
    with Server(tmp_path, FIXRUNNER_HOME=str(home), ALLOWED_COMMANDS="sh") as server:
        first = assert_recovers(server)
        with (
            contextlib.closing(sqlite3.connect(home / "fixrunner.sqlite")) as database,
            contextlib.closing(sqlite3.connect(tmp_path / "backup")) as backup,
        ):
            database.backup(backup)
        second = assert_recovers(server)

        # Its log, which has the second run, must not be applied to the backup.
        os.replace(shutil.copy(tmp_path / "backup", tmp_path / "copy"), home / "fixrunner.sqlite")
        await_refusal(server, "has been replaced")
        assert_recovers(server)
        assert server.request("GET", f"/api/runs/{second}").status == 404

        home.rename(tmp_path / "gone")
        await_refusal(server, "has been deleted")
        assert server.request("DELETE", f"/api/runs/{first}").status == 500
        assert not home.exists()
        home.mkdir()
        os.replace(tmp_path / "backup", home / "fixrunner.sqlite")
        assert_recovers(server)
        assert server.read(f"/api/runs/{first}")["verdict"] == "fixed"


def test_uploads_and_workspaces_that_are_deleted_are_made_again(tmp_path):
    with Server(tmp_path, ALLOWED_COMMANDS="sh") as server:
        assert_recovers(server)
        executor = server.pid_of("executor")
        for folder in ("uploads", "workspaces"):
            (tmp_path / folder).rename(tmp_path / f"{folder}.gone")
        await_refusal(server, "UPLOAD_ROOT is gone")
        wait_for(lambda: server.pid_of("executor") not in (executor, None), "a new executor")
        assert_recovers(server)


def test_uploads_that_cannot_be_written(tmp_path, sandbox):
    with SmallDisk(tmp_path / "disk") as disk, Cluster(tmp_path) as cluster:
        cluster.serve([cluster.add("executor")], *disk.prefix, UPLOAD_ROOT=str(disk.path / "up"))
        disk.set_read_only()
        await_refusal(cluster, "the disk that holds UPLOAD_ROOT is read-only")
        disk.set_read_only(False)
        disk.fill()
        await_refusal(cluster, "the disk that holds UPLOAD_ROOT is full")
        disk.make_room()
        assert_recovers(cluster)


def test_the_services_need_no_room_in_tmpdir(tmp_path, sandbox):
    with SmallDisk(tmp_path / "disk") as disk, Cluster(tmp_path) as cluster:
        disk.fill()
        cluster.serve([cluster.add("executor")], *disk.prefix, TMPDIR=str(disk.path))
        assert_recovers(cluster)


def test_an_executor_whose_disk_is_full_from_its_start(tmp_path, sandbox):
    with SmallDisk(tmp_path / "disk") as disk, Cluster(tmp_path) as cluster:
        executor = cluster.add("executor", *disk.prefix, WORKSPACE_ROOT=str(disk.path / "work"))
        executor.stop()
        disk.use_up_inodes()
        executor.start()
        cluster.serve([executor])
        fault = "the disk that holds WORKSPACE_ROOT is full: it is out of inodes"
        await_refusal(cluster, fault)
        run = repair(cluster)
        assert (run["verdict"], run["message"]) == ("infra_error", fault)

        disk.make_room()
        assert cluster.read(f"/api/runs/{assert_recovers(cluster)}")["isolation"] == "sandbox"


def test_runs_avoid_an_executor_whose_disk_is_full(tmp_path, sandbox):
    with SmallDisk(tmp_path / "disk") as disk, Cluster(tmp_path) as cluster:
        full = cluster.add("executor", *disk.prefix, WORKSPACE_ROOT=str(disk.path / "work"))
        other = cluster.add("executor")
        other.stop()
        cluster.serve([full, other])
        assert_recovers(cluster)  # So that it has the install.
        disk.fill()
        await_refusal(cluster, "WORKSPACE_ROOT is full")
        other.start()
        run_id = assert_recovers(cluster)
        assert other.runs() == {run_id}
