"""What a command finds around it: the files, the git repository and the machine of a clone."""

import json
import os
import subprocess
import zipfile

import pytest
from agreement import commit_all, git
from harness import make_diff, write_files
from repairing import repair
from suites import evaluate, verdicts
from traces import assert_stored_nowhere

from tests.fakes.model_server import Call, Turn

PROBE = r"""
import ctypes, errno, getpass, json, mimetypes, multiprocessing, os, pty, pwd, resource, shutil
import signal, socket, subprocess, sys, tempfile, time, zipfile
from pathlib import Path

def sh(script, **more):
    done = subprocess.run(script, shell=True, capture_output=True, text=True, **more)
    return [done.returncode, done.stdout]

def names(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))

def moved(old, new):
    os.rename(old, new)
    return [os.path.lexists(old), names(new), oct(os.stat(new).st_mode)]

def refused(old, new):
    try:
        os.rename(old, new)
    except OSError as error:
        return [errno.errorcode[error.errno], names("data")]

def exchanged():
    code = ctypes.CDLL(None).renameat2(-100, b"left", -100, b"right", 2)
    return [code, names("left"), names("right")]

def out_of_tmp():
    with tempfile.NamedTemporaryFile("w", delete=False) as file:
        file.write("new")
    os.replace(file.name, "plain.txt")
    return Path("plain.txt").read_text()

def beside_links():
    os.makedirs("beside/aside")
    for count in range(20):
        os.symlink("aside", f"beside/.fixrunner-rename-{count}")
    folder = tempfile.mkdtemp()
    Path(folder, "file").touch()
    os.rename(folder, "beside/new")
    return [os.path.islink("beside/new"), os.listdir("beside/aside"), sorted(os.listdir("beside"))]

def script_in_tmp():
    script = Path(scratch, "script")
    script.write_text("#!/bin/sh\necho ran")
    script.chmod(0o700)
    return sh(str(script))

def traced():
    if os.fork() == 0:
        os._exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))
    return os.wait()[1]

scratch = tempfile.mkdtemp()
checks = {
    "status": lambda: sh("git diff-index --quiet HEAD && git status --porcelain"),
    "tracked": lambda: sh("git ls-files; git fsck --strict --no-dangling; git show HEAD:run.sh"),
    "version": lambda: sh("git describe --abbrev=0; git log -1 --format=%ct"),
    "hooks": lambda: sh("git config core.hooksPath"),
    "env file": lambda: Path(".env").read_text(),
    "modules": lambda: names("test"),
    "links": lambda: [os.readlink("null"), os.readlink("data/a/link")],
    "line ends": lambda: Path("make.bat").read_bytes().hex(),
    "modes": lambda: sh("umask; stat -c %a run.sh plain.txt data"),
    "times": lambda: abs(time.time() - os.stat("run.sh").st_mtime) < 3600,
    "zip": lambda: zipfile.ZipFile(f"{scratch}/a.zip", "w").write("run.sh"),
    "hard link": lambda: sh("ln run.sh again.sh && stat -c %h run.sh"),
    "onto a full folder": lambda: refused("data/a", "data/b"),
    "into itself": lambda: refused("data", "data/a/c"),
    "source folder": lambda: moved("data/", "renamed"),
    "installed folder": lambda: moved("made", "renamed/made"),
    "into tmp": lambda: moved("test", f"{scratch}/test"),
    "out of tmp": out_of_tmp,
    "exchange": exchanged,
    "beside links": beside_links,
    "variables": lambda: [os.getenv(name) for name in ("CI", "NO_COLOR", "XDG_CACHE_HOME")],
    "terminal": lambda: [os.environ["TERM"] != "dumb", sys.getfilesystemencoding()],
    "user": lambda: os.environ["USER"] == os.environ["LOGNAME"] == getpass.getuser(),
    "root": lambda: pwd.getpwuid(0).pw_name,
    "shell": lambda: sh('"$SHELL" -c "echo hi"'),
    "tmp": lambda: [tempfile.gettempdir(), script_in_tmp(), os.access("/var/tmp", os.W_OK)],
    "shared memory": lambda: multiprocessing.Lock().acquire(),
    "pty": lambda: os.isatty(pty.openpty()[1]),
    "streams": lambda: [sys.stdin.read(), open("/dev/stdout", "w").write("")],
    "own name": lambda: bool(socket.gethostbyname(socket.gethostname())),
    "localhost": lambda: sorted({one[4][0] for one in socket.getaddrinfo("localhost", 80)}),
    "etc": lambda: sh("cat /etc/os-release /etc/timezone /etc/protocols /etc/services | cksum"),
    "types": lambda: mimetypes.guess_type("a.odt"),
    "zone": lambda: time.tzname,
    "processors": lambda: [os.cpu_count(), sh("cat /sys/devices/system/cpu/online")],
    "limits": lambda: [resource.getrlimit(resource.RLIMIT_STACK), sh("ulimit -v")],
    "signals": lambda: sh("grep -E 'Sig(Blk|Ign)' /proc/self/status"),
    "ptrace": traced,
}
found = {name: check() for name, check in checks.items()}
shutil.rmtree(scratch)
print(json.dumps(found))
"""
FILES = {
    "probe.py": PROBE,
    "install.sh": "git config core.hooksPath hooks && mkdir -p made/deep && echo 1 > made/deep/f\n",
    ".gitignore": "made\n.env\n",
    ".gitattributes": "*.bat text eol=crlf\n",
    ".env": "CURRENCY=EUR\n",
    "make.bat": "a\nb\n",
    "run.sh": "echo\n",
    "empty": "",
    "large.bin": bytes(range(256)) * 600,
    "test/app/node_modules/dep/index.js": "",
    **dict.fromkeys(["plain.txt", "data.txt", "data/a/1", "data/b/2", "left/l", "right/r"], "old"),
}
NO_INSTALL = ("--install", "", "--build", "")


def printed(run, phase):
    (attempt,) = [one for one in run["attempts"] if one["phase"] == phase] or [None]
    assert attempt, run["message"]
    command = attempt["commands"][0]
    assert command["stdout"], command["stderr"]
    return command["stdout"]


def test_a_probe_finds_what_it_finds_in_a_clone_in_a_terminal(sandbox, cli, tmp_path):
    origin = write_files(tmp_path / "origin", FILES)
    (origin / "run.sh").chmod(0o755)
    (origin / "null").symlink_to("/dev/null")
    (origin / "data/a/link").symlink_to("../b")
    git(commit_all(origin), "tag", "--annotate", "--message", "Release", "v1.2.0")
    git(origin, "commit", "--allow-empty", "--message", "Later")
    terminal = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LANG": "C.UTF-8", "TERM": "xterm"}
    terminal |= {"USER": "me", "LOGNAME": "me", "SHELL": "/bin/sh"}
    script = "git clone -q origin clone && cd clone && sh install.sh && python3 probe.py"
    by_hand = subprocess.run(
        # A terminal ignores no signal, as a job in the background does.
        ["env", "--default-signal", "sh", "-c", script],
        cwd=tmp_path,
        env=terminal,
        umask=0o022,
        input=b"",
        stdout=subprocess.PIPE,
        check=True,
    )

    # The second test forks the install that the first one made.
    for forks in ("auto", "copy"):
        commands = ("--install", "sh install.sh", "--test", "/usr/bin/python3 probe.py")
        run = cli.fix(origin.as_uri(), *commands, LOCAL_FORKS=forks)
        assert json.loads(printed(run, "initial_test")) == json.loads(by_hand.stdout), forks


def test_a_patch_is_uncommitted_and_a_new_commit_needs_no_new_install(cli, tmp_path):
    files = {"value": "1\n", "check.sh": "git log --oneline --all | wc -l; git status -s\n"}
    files["check.sh"] += "git tag; git tag made-by-the-test; grep -q 2 value\n"
    folder = commit_all(write_files(tmp_path / "p", files))
    git(folder, "tag", "v3")
    flags = ("--install", "git describe", "--test", "sh check.sh", "--confirm", "0")

    run = cli.fix(folder, *flags, patch=make_diff(files, {"value": "2\n"}))
    assert (run["verdict"], printed(run, "install")) == ("fixed", "v3\n")
    assert printed(run, "initial_test") == "1\nv3\n"
    assert printed(run, "after_patch") == "1\n M value\nv3\n"

    write_files(folder, {"value": "2\n"})
    git(folder, "commit", "--all", "--message", "Fix")
    run = cli.fix(folder, *flags)
    assert run["attempts"][0]["cached"]
    assert printed(run, "initial_test") == "1\nv3\n"


def test_a_folder_of_the_tests_that_is_renamed_and_back_is_not_tampered_with(cli, tmp_path):
    files = {"value": "1\n", "tests/expected/value": "2\n"}
    files["tests/check.py"] = (
        "import os\nassert open('value').read() == open('tests/expected/value').read()\n"
        "os.rename('tests/expected', 'tests/away')\nos.rename('tests/away', 'tests/expected')\n"
    )
    flags = (*NO_INSTALL, "--test", "python3 tests/check.py", "--confirm", "0")

    run = cli.fix(
        write_files(tmp_path / "p", files), *flags, patch=make_diff(files, {"value": "2\n"})
    )

    assert run["verdict"] == "fixed", run["message"]


def test_a_tracked_env_file_reaches_the_tests_but_no_model(cli, tmp_path):
    secret = "kept-from-models"
    files = {".env": f'KEY="{secret}"\n', "check.sh": "cat .env; . ./.env; echo .env:1 $KEY\n"}
    files["check.sh"] += "test -e fixed\n"
    folder = commit_all(write_files(tmp_path / "p", files))
    look = "git status -s; git cat-file --batch-all-objects --batch; grep -ra KEY= .; touch fixed"
    calls = [Call("read", {"path": ".env"}), Call("bash", {"command": look})]
    diff = make_diff({".env": "KEY=?\n"}, {".env": "KEY=1\n"})

    run, requests = repair(
        cli, folder, [diff, Turn(calls=calls), "Done."], *NO_INSTALL, "--test", "sh check.sh"
    )

    assert (run["verdict"], run["changedFiles"]) == ("fixed", ["fixed"])
    assert secret in printed(run, "after_patch")
    assert "your copy lacks them" in requests[0].last_text
    assert "test -e fixed" in requests[-1].results[1], "the objects were listed"
    assert secret not in repr(requests) + cli.run("show", run["id"], "--trajectory").stdout


def test_no_object_of_an_agents_repository_holds_a_hidden_test(cli, tmp_path):
    write_files(tmp_path / "p", {"value": "1\n", "check.sh": "sh tests/hidden.sh\n"})
    row = {
        "id": "one",
        "source": {"path": "p"},
        "commands": {"install": "git status", "test": "sh check.sh"},
        "testPatch": "tests.diff",
    }
    hidden = make_diff({}, {"tests/hidden.sh": "grep -q 2 value # unseen\n"})
    write_files(tmp_path, {"suite.jsonl": json.dumps(row), "tests.diff": hidden})
    look = "git cat-file --batch-all-objects --batch > /tmp/all; grep -qa value /tmp/all"
    agent = f"sh -c '{look} && ! grep -qa unseen /tmp/all && echo 2 > value'"

    assert verdicts(evaluate(cli, tmp_path / "suite.jsonl", "--agent", agent)) == ["fixed"]


@pytest.mark.parametrize("packed", [False, True])
def test_what_is_left_out_is_named(cli, tmp_path, packed):
    source = write_files(tmp_path / "p", {".gitignore": ".env\n", "a": ""})
    git(commit_all(source), "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    os.mkdir(source / "lib")
    write_files(source, {".env": "KEY=not-for-the-sandbox\n"})
    if packed:
        with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
            for name in (".env", "a"):
                archive.write(source / name, name)
        source = tmp_path / "p.zip"

    run = cli.fix(source, *NO_INSTALL, "--test", "test ! -e .env")

    assert run["verdict"] == "already_passing"
    assert '".env"' in run["warnings"][0]
    assert ('--recursive): "lib"' in run["warnings"][0]) != packed
    assert_stored_nowhere(cli, "not-for-the-sandbox")
