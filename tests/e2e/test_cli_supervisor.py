"""`fixrunner serve` with stand-ins for its daemons, which record what is done to them."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import FIXRUNNER, wait_for

STAND_IN = """#!/bin/sh
trap 'sleep {linger}; echo {name} >> {folder}/stopped; kill $!; exit 0' INT
env > {folder}/{name}.env
echo $$ >> {folder}/{name}.pids
sleep 600 > /dev/null 2>&1 &
echo "listening on 127.0.0.1:{port}"
wait
"""


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        shutil.copy(FIXRUNNER, folder)
        for name, port, linger in [("executor", 1, 0), ("orchestrator", 2, 0.2), ("gateway", 3, 0)]:
            self.write(name, STAND_IN.format(name=name, port=port, linger=linger, folder=folder))

    def write(self, name, script):
        path = self.folder / f"fixrunner-{name}"
        path.write_text(script)
        path.chmod(0o755)

    def start(self, *words, **settings):
        process = subprocess.Popen(
            [self.folder / "fixrunner", *words],
            env={"PATH": os.environ["PATH"], "FIXRUNNER_HOME": self.folder / "home", **settings},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def serve(self, **settings):
        process = self.start("serve", **settings)
        assert process.stdout.readline() == "fixrunner is serving on http://127.0.0.1:3\n"
        assert process.stdout.readline() == "gRPC on 127.0.0.1:2\n"
        return process

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    for process in installation.processes:
        process.terminate()
        process.communicate()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_orchestrator_before_the_executor(installation, stop):
    server = installation.serve()
    server.send_signal(stop)
    assert server.wait(30) == 0
    assert sorted(installation.lines("stopped")) == ["executor", "gateway", "orchestrator"]
    assert installation.lines("stopped")[-1] == "executor"


def test_the_daemons_stop_when_serve_is_killed(installation):
    installation.serve().kill()
    wait_for(lambda: len(set(installation.lines("stopped"))) == 3, "all three to stop")


def test_each_daemon_gets_its_own_settings_only(installation):
    (installation.folder / ".env").write_text("LIMIT_MEMORY_MB=99\n")
    installation.serve(ACCESS_TOKEN="public-secret", EXECUTOR_TOKEN="inner-secret", OTHER="kept")
    executor, gateway = installation.lines("executor.env"), installation.lines("gateway.env")
    assert {"LIMIT_MEMORY_MB=99", "EXECUTOR_TOKEN=inner-secret", "OTHER=kept"} <= set(executor)
    assert {"ORCHESTRATOR_ADDRESS=127.0.0.1:2", "ACCESS_TOKEN=public-secret"} <= set(gateway)
    assert "public-secret" not in str(executor)
    assert "inner-secret" not in str(gateway)


def test_a_daemon_that_dies_is_started_again_on_the_port_that_it_picked(installation):
    installation.serve(GRPC_LISTEN="127.0.0.1:0")
    first = int(installation.lines("orchestrator.pids")[0])
    os.killpg(first, signal.SIGKILL)
    wait_for(lambda: len(installation.lines("orchestrator.pids")) == 2, "the restart")
    assert "GRPC_LISTEN=127.0.0.1:2" in installation.lines("orchestrator.env")
    assert len(installation.lines("gateway.pids")) == 1


def test_the_pause_before_a_restart_doubles(installation):
    server = installation.serve()
    (installation.folder / "fixrunner-gateway").unlink()
    os.killpg(int(installation.lines("gateway.pids")[0]), signal.SIGKILL)
    pauses = [server.stderr.readline().split()[-1] for _ in range(3)]
    assert pauses == ["100ms", "200ms", "400ms"]


@pytest.mark.parametrize("code", [2, 3])
def test_a_daemon_that_cannot_start_stops_the_rest_and_gives_its_code(installation, code):
    installation.write("gateway", f"#!/bin/sh\necho 'the cause' >&2\nexit {code}\n")
    server = installation.start("serve")
    out, err = server.communicate(timeout=30)
    assert (server.returncode, out) == (code, "")
    assert "the cause" in err
    assert "orchestrator" in installation.lines("stopped")


def test_serve_names_the_program_that_is_missing(installation):
    gateway = installation.folder / "fixrunner-gateway"
    gateway.unlink()
    server = installation.start("serve")
    out, err = server.communicate(timeout=30)
    assert (server.returncode, out) == (2, "")
    assert f"fixrunner: {gateway} is missing" in err
    assert "orchestrator" in installation.lines("stopped")


def test_a_command_quotes_why_its_services_could_not_start(installation):
    installation.write("executor", "#!/bin/sh\necho 'the cause' >&2\nexit 2\n")
    commands = [installation.start("runs") for _ in range(3)]
    for command in commands:
        assert command.communicate(timeout=30)[1].count("the cause") == 1
        assert command.returncode == 2


def test_a_second_server_of_one_data_folder_is_refused(installation):
    first = installation.serve()
    second = installation.start("serve")
    assert "being served already" in second.communicate(timeout=30)[1]
    assert second.returncode == 2
    assert first.poll() is None
