"""What fixrunner leaves on the machine: its processes, and the files of its data folder."""

from harness import pids_with


def processes_of(cli):
    return pids_with(f"FIXRUNNER_HOME={cli.home}\0", "environ")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def assert_stored_nowhere(cli, secret):
    """A data folder with no database fails too, since searching it would show nothing."""
    stored = files_in(cli.home)
    assert any(path.suffix == ".sqlite" for path in stored), stored
    leaks = [path for path in stored if secret.encode() in path.read_bytes()]
    assert not leaks, leaks
