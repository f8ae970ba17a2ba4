"""Runs a project's install command in a virtual environment, with the tools that it needs."""

import argparse
import configparser
import contextlib
import datetime
import glob
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Dict, Iterator, List, Optional

HOME = Path.home()
VENV = HOME / ".venv"
TOOLS = HOME / ".fixrunner"
PROGRAMS = HOME / ".local/bin"
# These may always be as new as that day. Before it, the build tools could not all install in
# editable mode. atomicwrites, which older pytests need, has no upload from their time.
FLOORED = ("setuptools", "wheel", "flit-core", "poetry-core", "hatchling", "atomicwrites")
FLOOR = "2022-09-01"
# The time of every installed file: the start of 2000.
INSTALLED_AT = 946684800
ONLY_FOR_PIP = ("--prefer-binary", "--no-input", "--no-warn-script-location", "--use-pep517")


def say(text: str) -> None:
    print(f"fixrunner: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    """The run repeats such a line among its warnings."""
    say(f"warning: {text}")


def run(*words: object, **variables: str) -> None:
    subprocess.run(list(map(str, words)), env={**os.environ, **variables}, check=True)


def fails_with(sign: bytes, command: List[str]) -> bool:
    """False if it succeeds. Raises if it fails without that in its errors."""
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        has_sign = False
        for line in process.stderr or ():
            sys.stderr.buffer.write(line)
            sys.stderr.flush()
            has_sign |= sign in line
    if process.returncode != 0 and not has_sign:
        raise subprocess.CalledProcessError(process.returncode, command)
    return process.returncode != 0


def succeeds(*words: object) -> bool:
    quiet = subprocess.DEVNULL
    return subprocess.call(list(map(str, words)), stdout=quiet, stderr=quiet) == 0


def pip_settings() -> Dict[str, str]:
    files = configparser.RawConfigParser(strict=False)
    files.read(["/etc/pip.conf", str(HOME / ".config/pip/pip.conf")])
    settings: Dict[str, str] = {}
    for section in filter(files.has_section, ("global", "install")):
        settings.update(files[section])
    settings.update({name[4:]: text for name, text in os.environ.items() if name[:4] == "PIP_"})
    return {name.lower().replace("_", "-"): text for name, text in settings.items() if text}


def write_uv_settings(lines: List[str]) -> None:
    """In a file, over which the project's own settings and the operator's variables win."""
    path = HOME / ".config/uv/uv.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)


def share_pip_settings(is_script: bool) -> None:
    """With uv and PDM, which read none of them. Poetry can be told only of the certificates."""
    pip = pip_settings()
    links = pip.get("find-links", "").split()
    uv = {
        "index-url": pip.get("index-url"),
        "extra-index-url": pip.get("extra-index-url", "").split(),
        "index-strategy": "extra-index-url" in pip and "unsafe-best-match",
        # pip passes over a folder that is not there.
        "find-links": [link for link in links if "://" in link or os.path.exists(link)],
        "no-index": pip.get("no-index", "").lower() in ("1", "true", "yes", "on"),
        "allow-insecure-host": pip.get("trusted-host", "").split(),
    }
    write_uv_settings([f"{name} = {json.dumps(value)}" for name, value in uv.items() if value])
    if "index-url" in pip:
        os.environ.setdefault("PDM_PYPI_URL", pip["index-url"])
    if "cert" in pip:
        for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
            if not (is_script and name in os.environ):  # Its other programs may need that one.
                os.environ[name] = pip["cert"]
    elif os.path.isfile("/etc/ssl/certs/ca-certificates.crt"):
        os.environ.setdefault("UV_SYSTEM_CERTS", "1")
    timeout = pip.get("timeout") or pip.get("default-timeout")
    if timeout:
        os.environ.setdefault("UV_HTTP_TIMEOUT", str(int(float(timeout)) or 1))


def put_on_path(program: Path) -> None:
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    link = PROGRAMS / program.name
    if link.is_symlink():
        link.unlink()
    link.symlink_to(program)


def fetch_uv() -> None:
    folder = TOOLS / "first-uv"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, "uv", PIP_USER="0")
    put_on_path(folder / "bin/uv")


def make_venv(folder: Path, python: str) -> None:
    flags = ["--quiet", "--no-config", "--no-project", "--python", python]
    if folder == VENV and str(Path(python).parent.parent) == os.environ.get("CONDA_PREFIX"):
        flags.append("--system-site-packages")  # The run asked for those.
    run("uv", "venv", *flags, folder)


def add_packages(folder: Path, *words: object, **variables: str) -> None:
    """From outside the project, whose settings for uv are not about these packages."""
    flags = ("--quiet", "--directory", TOOLS, "--python", folder / "bin/python")
    run("uv", "pip", "install", *flags, *words, **variables)


def add_tool(program: str, *requirements: str) -> None:
    folder = TOOLS / program
    make_venv(folder, sys.executable)
    add_packages(folder, *requirements, UV_COMPILE_BYTECODE="0")
    put_on_path(folder / "bin" / program)


def has_module(name: str) -> bool:
    finds = f"import importlib.util as u, sys; sys.exit(not u.find_spec({name!r}))"
    return succeeds(VENV / "bin/python", "-I", "-c", finds)


def add_pip() -> None:
    """What `python -m venv` brings, in a tenth of its time."""
    bundled = os.path.join(os.path.dirname(os.__file__), "ensurepip/_bundled")
    folder = sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled
    names = ("pip",) if sys.version_info >= (3, 12) else ("pip", "setuptools")
    wheels = [path for name in names for path in sorted(glob.glob(f"{folder}/{name}-*.whl"))[-1:]]
    add_packages(VENV, *(["--no-index", *wheels] if wheels else names), UV_COMPILE_BYTECODE="0")


def git(*words: str, text: str = "") -> str:
    done = subprocess.run(["git", *words], input=text.encode(), stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()


def has_repository() -> bool:
    """With no sandbox, git could also find one above the workspace, which is not ours to change."""
    if not shutil.which("git") or not succeeds("git", "rev-parse", "--verify", "HEAD"):
        return False
    return HOME.resolve().parent in Path(git("rev-parse", "--absolute-git-dir")).parents


@contextlib.contextmanager
def described_as(tag: str, distance: int) -> Iterator[None]:
    """Makes HEAD lie `distance` commits past `tag` for a while. So each tool derives its version by
    its own scheme, and no variable reaches the dependencies that are built from source."""
    ref, past = f"refs/tags/{tag}", "refs/fixrunner/past"
    if not (tag and has_repository() and succeeds("git", "check-ref-format", ref)):
        yield
        return
    head, date = git("log", "-1", "--format=%H %ct").split()
    who = f"fixrunner <> {date} +0000\ndata 0\n"
    commits = "".join(f"commit {past}\nmark :{n + 1}\ncommitter {who}" for n in range(distance))
    before = git("for-each-ref", "--format=%(objectname)", ref)
    tagging = f"tag {tag}\nfrom {':1' if distance else head}\ntagger {who}"
    git("fast-import", "--quiet", "--force", text=commits + tagging)
    if distance:
        git("replace", "--graft", head, past)
    try:
        yield
    finally:
        undo = [f"delete {past}", f"delete refs/replace/{head}"]
        undo.append(f"update {ref} {before}" if before else f"delete {ref}")
        git("update-ref", "--stdin", text="".join(line + "\n" for line in undo))


def keep_to_date(date: str) -> None:
    os.environ["UV_EXCLUDE_NEWER"] = date
    if date < FLOOR:
        write_uv_settings([f'exclude-newer-package.{n} = "{FLOOR}"' for n in FLOORED])


def run_uv_pip(command: List[str]) -> None:
    """Only pip can link to a project whose setuptools is older than version 64."""
    if not fails_with(b"no attribute 'build_editable'", command):
        return
    say("this setuptools is too old for uv's editable installs, so pip links to the project.")
    folders = [after.partition("[")[0] for word, after in zip(command, command[1:]) if word == "-e"]
    run(*(word for word in command if word != "-e"))
    for folder in folders:
        run("uv", "pip", "uninstall", os.path.abspath(folder))  # Its dependencies stay.
        run(VENV / "bin/python", "-m", "pip", "install", "--no-deps", "-e", folder)


def plugins_load() -> bool:
    loads = "import pluggy; pluggy.PluginManager('').load_setuptools_entrypoints('pytest11')"
    return not has_module("pytest") or succeeds(VENV / "bin/python", "-I", "-c", loads)


def step_back(command: List[str], date: str) -> Optional[str]:
    """A pinned plugin is often broken by a later release of what it depends on, until its pin is
    moved. Gives a date on which all load. With none, the packages are left as they were."""
    for days in (30, 90, 180):
        earlier = datetime.datetime.strptime(date, "%Y-%m-%d") - datetime.timedelta(days)
        os.environ["UV_EXCLUDE_NEWER"] = f"{earlier:%Y-%m-%d}"
        if not succeeds(*command, "--reinstall"):
            break
        if plugins_load():
            return os.environ["UV_EXCLUDE_NEWER"]
    os.environ["UV_EXCLUDE_NEWER"] = date
    run_uv_pip([*command, "--reinstall"])
    return None


def run_at_commit_date(command: List[str], date: str) -> None:
    # Packages from before a Python seldom run on it. Each was out by the start of this year.
    first_year = f"{2012 + sys.version_info[1]}-01-01"
    when = "the commit's date" if date >= first_year else "when this Python was new"
    date = max(date, first_year)
    settings = HOME / ".config/uv/uv.toml"
    undated = settings.read_bytes()
    keep_to_date(date)
    try:
        run_uv_pip(command)
        earlier = None if plugins_load() else step_back(command, date)
        if earlier:
            date, when = earlier, f"since a pytest plugin does not load with those of {date}"
        warn(f"The dependencies are those of {date}, {when}. --as-of names another date.")
    except subprocess.CalledProcessError:
        say(f"the dependencies of {date}, {when}, did not install, so this takes today's.")
        del os.environ["UV_EXCLUDE_NEWER"]
        settings.write_bytes(undated)
        run_uv_pip(command)


def run_poetry(command: List[str]) -> None:
    """Unlike uv and PDM, Poetry refuses a lockfile that its manifest has outgrown."""
    if not fails_with(b"changed significantly", command):
        return
    warn("poetry.lock is out of date, so the install locked what it lacks.")
    if not succeeds("poetry", "lock", "--no-update"):  # Poetry 2 does so with no flag.
        run("poetry", "lock")
    run(*command)


def redate_bytecode(source: str) -> None:
    """Its header has its source's time."""
    with open(importlib.util.cache_from_source(source), "r+b") as file:
        start = file.seek(8 if sys.version_info >= (3, 7) else 4)
        if int.from_bytes(file.read(4), "little") == int(os.path.getmtime(source)):
            file.seek(start)
            file.write(INSTALLED_AT.to_bytes(4, "little"))


def even_out_times(packages: Path) -> None:
    """So that two installs of a package are equal, and snapshots can share its files."""
    for folder, _, names in os.walk(packages):
        for path in (os.path.join(folder, name) for name in names):
            with contextlib.suppress(OSError):
                if path.endswith(".py") and not os.path.islink(path):
                    redate_bytecode(path)
            os.utime(path, (INSTALLED_AT, INSTALLED_AT), follow_symlinks=False)


def run_images_pip(words: List[str]) -> None:
    """Into the image's own Python. Unlike uv, pip sees all that this has, and leaves it."""
    has_pip = succeeds(sys.executable, "-m", "pip", "--version")
    if all(word.isidentifier() and importlib.util.find_spec(word) for word in words):
        return say(f"the image has {', '.join(sorted(set(words)))}.")
    pip: List[object] = [sys.executable, "-m", "pip"]
    if not has_pip or "--group" in words:  # Only a recent pip knows groups.
        fetch = [*pip, "install"] if has_pip else ["uv", "pip", "install", "--python", pip[0]]
        run(*fetch, "--quiet", "--target", TOOLS / "pip", "pip")
        pip = [sys.executable, TOOLS / "pip/pip"]
    run(*pip, "install", *(word for word in words if not word.startswith("--index-strategy")))


def show_images_packages() -> None:
    """After the environment's own. This script runs on the image's Python."""
    own = [path for path in sys.path if path.endswith("-packages")]
    for folder in VENV.glob("lib/*/site-packages"):
        (folder / "image.pth").write_text("".join(path + "\n" for path in own))


def install(options: argparse.Namespace) -> None:
    TOOLS.mkdir(exist_ok=True)
    command: List[str] = options.command
    share_pip_settings(
        is_script=not command[0].startswith(("uv", "poetry", "pdm", "pip", "python"))
    )
    if (options.python or options.tool or command[0] == "uv") and not shutil.which("uv"):
        fetch_uv()
    if options.python:
        make_venv(VENV, shutil.which(options.python) or options.python)
        if options.pip:
            add_pip()
        if options.link and not os.path.lexists(".venv"):
            os.symlink(VENV, ".venv")
    for program, *requirements in options.tool:
        add_tool(program, *requirements)
    if options.as_of:
        keep_to_date(options.as_of)
    if options.python and command[0] != "uv":
        command = [word for word in command if word != "--user"]
    if options.through_uv:
        command = [word for word in command if word not in ONLY_FOR_PIP]
        command = ["uv", "pip", *command[command.index("install") :]]
    with described_as(options.tag, options.distance):
        if options.images_pip:
            return run_images_pip(command[3:] + ["pytest"] * options.pytest)
        if options.commit_date:
            run_at_commit_date(command, options.commit_date)
        elif options.relock:
            run_poetry(command)
        elif options.pip and command[:2] == ["uv", "pip"]:
            run_uv_pip(command)
        else:
            run(*command)
    if options.images_packages:
        show_images_packages()
    if options.pytest and not has_module("pytest"):
        say("the project declares no pytest, so this adds it.")
        add_packages(VENV, "pytest")
    for folder in VENV.glob("lib/*/site-packages"):
        shutil.copy(str(TOOLS / "fixrunner.pth"), str(folder))
        if options.python == "python3":
            even_out_times(folder)


def main() -> Optional[int]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", help="make the environment, with this interpreter")
    parser.add_argument("--pip", action="store_true", help="put pip in it")
    parser.add_argument("--link", action="store_true", help="let .venv lead to it")
    parser.add_argument("--pytest", action="store_true", help="add pytest, if it is lacking")
    parser.add_argument("--tool", nargs="+", action="append", default=[], help="PROGRAM PACKAGE...")
    parser.add_argument("--tag", default="")
    parser.add_argument("--distance", type=int, default=0)
    parser.add_argument("--as-of", help="the date that was asked for")
    parser.add_argument("--commit-date", help="a date to try first")
    parser.add_argument("--through-uv", action="store_true", help="let uv stand in for pip")
    parser.add_argument("--relock", action="store_true", help="bring poetry.lock up to date")
    parser.add_argument("--images-pip", action="store_true", help="let pip stand in for uv")
    parser.add_argument("--images-packages", action="store_true", help="let it see the image's")
    end = sys.argv.index("--")
    options = parser.parse_args(sys.argv[1:end], argparse.Namespace(command=sys.argv[end + 1 :]))
    try:
        install(options)
    except subprocess.CalledProcessError as failure:
        return failure.returncode if failure.returncode > 0 else 128 - failure.returncode
    except OSError as error:
        say(str(error))
        return 127
    return None


if __name__ == "__main__":
    sys.exit(main())
