"""The stand-in's lifecycle plane: sandboxes and snapshots. Each public method is a route."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from tests.fakes.tensorlake.machine import Machine, as_owner, now_ms
from tests.fakes.tensorlake.wire import Json, Refusal, Reply, Request

IMAGES = ("tensorlake/ubuntu-minimal", "custom")
# Far less than the service's, so that clients must follow the cursor.
PAGE = 2
SNAPSHOT_STEPS = {"in_progress": "local_ready", "local_ready": "completed"}


@dataclass
class Sandbox:
    info: Json
    machine: Machine
    last_traffic: float = field(default_factory=time.monotonic)

    @property
    def billed(self) -> bool:
        return bool(self.info["status"] != "terminated")


class Lifecycle:
    def __init__(self, folder: Path, sandbox_url: str) -> None:
        self.sandboxes: dict[str, Sandbox] = {}
        self.snapshots: dict[str, Json] = {}
        # A new sandbox is `pending` until it is next looked at.
        self.starts_pending = False
        self._folder = folder
        self._sandbox_url = sandbox_url
        self._ending = threading.Lock()
        for name in ("disks", "snapshots"):
            (folder / name).mkdir(exist_ok=True)

    def end(self, sandbox: Sandbox, reason: str) -> None:
        with self._ending:
            if sandbox.billed:
                sandbox.info.update(status="terminated", termination_reason=reason)
                sandbox.machine.stop()

    def end_idlers(self) -> None:
        for sandbox in [*self.sandboxes.values()]:
            idle = time.monotonic() - sandbox.last_traffic
            if sandbox.info["status"] == "running" and idle > sandbox.info["timeout_secs"]:
                if sandbox.info["name"]:
                    sandbox.info["status"] = "suspended"
                else:
                    self.end(sandbox, "Timeout")

    def create(self, request: Request) -> Reply:
        order = request.json()
        self._check(order)
        sandbox_id = "sb" + secrets.token_hex(6)
        disk = self._folder / "disks" / sandbox_id
        if "snapshot_id" in order:
            as_owner("cp", "-a", self._folder / "snapshots" / order["snapshot_id"], disk)
        else:
            disk.mkdir()
        resources = {"cpus": 1.0, "memory_mb": 1024, **order.get("resources", {})}
        resources["ephemeral_disk_mb"] = resources.pop("disk_mb", 10240)
        info: Json = {
            **{"id": sandbox_id, "namespace": "default", "name": order.get("name")},
            "status": "pending" if self.starts_pending else "running",
            **{"created_at": now_ms(), "timeout_secs": order.get("timeout_secs", 600)},
            **{"resources": resources, "image": order.get("image", IMAGES[0])},
            **{"network_policy": order.get("network"), "sandbox_url": self._sandbox_url},
        }
        machine = Machine(disk, self._folder / sandbox_id, lambda: info["network_policy"])
        self.sandboxes[sandbox_id] = Sandbox(info, machine)
        ready = {} if self.starts_pending else {"sandbox_url": self._sandbox_url}
        return Reply(200, {"sandbox_id": sandbox_id, "status": info["status"], **ready})

    def get(self, request: Request) -> Reply:
        info = self._find(request).info
        if info["status"] == "pending":
            info["status"] = "running"
        return Reply(200, info)

    def list_sandboxes(self, request: Request) -> Reply:
        infos = [sandbox.info for sandbox in [*self.sandboxes.values()]]
        if "status" in request.query:
            infos = [info for info in infos if info["status"] == request.query["status"]]
        start = int(request.query.get("cursor", "+0"))
        end = start + min(PAGE, int(request.query.get("limit", PAGE)))
        cursor = f"+{end}" if end < len(infos) else None
        return Reply(200, {"sandboxes": infos[start:end], "next_cursor": cursor})

    def update(self, request: Request) -> Reply:
        info = self._find(request).info
        info["network_policy"] = request.json().get("network", info["network_policy"])
        return Reply(200, info)

    def terminate(self, request: Request) -> Reply:
        self.end(self._find(request), "UserTerminated")
        return Reply(200)

    def snapshot(self, request: Request) -> Reply:
        sandbox = self._find(request)
        if sandbox.info["status"] != "running":
            raise Refusal(400, "only a running sandbox can be snapshotted")
        snapshot_id = "snap" + secrets.token_hex(6)
        as_owner("cp", "-a", sandbox.machine.disk, self._folder / "snapshots" / snapshot_id)
        self.snapshots[snapshot_id] = {
            **{"snapshot_id": snapshot_id, "namespace": "default", "status": "in_progress"},
            **{"sandbox_id": sandbox.info["id"], "snapshot_type": "filesystem"},
        }
        return Reply(202, {"snapshot_id": snapshot_id, "status": "in_progress"})

    def get_snapshot(self, request: Request) -> Reply:
        info = self._find_snapshot(request.parts[0])
        info["status"] = SNAPSHOT_STEPS.get(info["status"], info["status"])
        return Reply(200, info)

    def list_snapshots(self, _: Request) -> Reply:
        return Reply(200, {"snapshots": [*self.snapshots.values()]})

    def delete_snapshot(self, request: Request) -> Reply:
        snapshot_id = self._find_snapshot(request.parts[0])["snapshot_id"]
        del self.snapshots[snapshot_id]
        as_owner("rm", "-rf", self._folder / "snapshots" / snapshot_id)
        return Reply(200)

    def _check(self, order: Json) -> None:
        resources = order.get("resources", {})
        if not isinstance(memory := resources.get("memory_mb", 1024), int):
            raise Refusal(422, "memory_mb: expected an integer")
        if not 1024 <= memory / resources.get("cpus", 1) <= 8192:
            raise Refusal(400, "memory must be 1024 to 8192 MB for each CPU")
        if order.get("image", IMAGES[0]) not in IMAGES:
            raise Refusal(400, f"image {order['image']} is not registered")
        taken = [sandbox.info["name"] for sandbox in [*self.sandboxes.values()] if sandbox.billed]
        if "name" in order and (order["name"] in taken or len(order["name"]) > 63):
            raise Refusal(409, "the name is taken or too long")
        restored = self._find_snapshot(order["snapshot_id"]) if "snapshot_id" in order else {}
        if restored.get("status") == "in_progress":
            raise Refusal(400, "the snapshot is not finished")

    def _find(self, request: Request) -> Sandbox:
        for sandbox in [*self.sandboxes.values()]:
            if request.parts[0] in (sandbox.info["id"], sandbox.info["name"]):
                return sandbox
        raise Refusal(404, "Sandbox not found")

    def _find_snapshot(self, snapshot_id: str) -> Json:
        if snapshot_id not in self.snapshots:
            raise Refusal(404, "Snapshot not found")
        return self.snapshots[snapshot_id]
