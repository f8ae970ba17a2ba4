"""What `cmake --install` gives is whole, and works wherever it is moved."""

import os
import subprocess

import harness
from harness import BIN, Server


def test_a_moved_installation_serves_repairs_and_interprets(tmp_path, monkeypatch):
    install = ["cmake", "--install", BIN.parent, "--prefix", tmp_path / "first"]
    subprocess.run(install, check=True, capture_output=True)
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    assert [path for path in prefix.rglob("*") if path.is_symlink()] == []
    assert os.access(prefix / "libexec" / "fixrunner-guest", os.X_OK)
    assert "MIT License" in (prefix / "share/doc/fixrunner/licences/react/LICENSE").read_text()
    assert "MIT License" in (prefix / "share/doc/fixrunner/licences/uv/LICENSE-MIT").read_text()
    assert os.access(prefix / "share/fixrunner/kit/bin/uv", os.X_OK)
    assert (prefix / "share/fixrunner/kit/conda_client.py").exists()
    monkeypatch.setattr(harness, "FIXRUNNER", str(prefix / "bin" / "fixrunner"))

    with Server(tmp_path / "home") as server:
        run_id = server.start_run(source={"type": "fixture", "fixtureId": "markdown-parser-bug"})
        assert b"<script" in server.request("GET", "/").body
        for language, code in [("python", "print(6 * 7)"), ("javascript", "console.log(6 * 7)")]:
            answer = server.request("POST", "/api/interpret", {"language": language, "code": code})
            assert answer.json()["stdout"] == "42\n"
        assert server.wait_run(run_id)["verdict"] == "fixed"
