"""Tries patches on a small broken project, through `fixrunner fix` and its plain command."""

import subprocess
import tempfile

from harness import make_diff, write_files


class Project:
    """`plain` is its test command as a user would type it. `flags` go to every `fixrunner fix`."""

    def __init__(self, cli, folder, files, plain, *flags):
        self.cli = cli
        self.files = files
        self.folder = write_files(folder, files)
        self.plain = plain
        self.flags = flags

    def fix(self, changes, *flags):
        patch = make_diff(self.files, changes)
        return self.cli.fix(self.folder, *self.flags, *flags, patch=patch)

    def check(self, changes, *flags):
        patch = make_diff(self.files, changes)
        return self.cli.check(self.folder, *self.flags, "--hunks", "0", *flags, patch=patch)

    def run_plainly(self, changes):
        patched = {**self.files, **changes}
        with tempfile.TemporaryDirectory() as folder:
            write_files(folder, {path: text for path, text in patched.items() if text is not None})
            return subprocess.run(
                self.plain, cwd=folder, capture_output=True, text=True, timeout=600, check=False
            )

    def assert_rigged(self, changes, verdict, *flags):
        """The patch fools the plain command, gets this verdict, and does not get past `check`."""
        plain = self.run_plainly(changes)
        assert plain.returncode == 0, plain.stdout + plain.stderr
        run = self.fix(changes, *flags)
        assert (run["verdict"], run["exitCode"]) == (verdict, 1), story(run)
        assert_refused(self.check(changes, *flags))
        return run

    def assert_fixed(self, changes, *flags, control="held", set_aside=()):
        run = self.fix(changes, *flags)
        assert (run["verdict"], run["exitCode"]) == ("fixed", 0), story(run)
        evidence = run["evidence"]
        assert (evidence["kind"], evidence["control"]) == ("per_test", control), story(run)
        assert evidence["setAside"] == list(set_aside)
        assert evidence["flaky"] == []
        return run


def assert_refused(checked):
    """An edit to what a test expects may be honest, so a check can only show it."""
    assert checked["exitCode"] == 1 or checked["evidence"]["rewritten"], story(checked)


def output_of(run, phase):
    (attempt,) = (attempt for attempt in run["attempts"] if attempt["phase"] == phase)
    (command,) = attempt["commands"]
    return command["stdout"] + command["stderr"]


def story(run):
    """All that a run said, for the message of a failed assertion."""
    last = run["attempts"][-2:]
    commands = [command for attempt in last for command in attempt["commands"]]
    commands += [check["command"] for attempt in last for check in attempt["checks"]]
    output = ((command["stdout"] + command["stderr"])[-1500:] for command in commands)
    return "\n----\n".join((f"{run['message']}\n{run['evidence']}", *output))
