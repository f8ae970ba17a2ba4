"""Lays the hidden tests over the repository, and runs them as task.json says. Writes a reward of 1
to the file that it is given if each test of `mustPass` passes, and else 0. Needs Python 3.5."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, List, Tuple

HERE = Path(__file__).resolve().parent
MAX_ID_BYTES = 1000
Result = Tuple[str, bool]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(str(path))
    elif os.path.lexists(str(path)):
        path.unlink()


def prepare(path: Path) -> None:
    remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)


def lay_hidden_tests(task: Dict[str, Any], repository: Path) -> bool:
    for name in task["removed"]:
        remove(repository / name)
    for file in (HERE / "files").rglob("*"):
        if file.is_file():
            target = repository / file.relative_to(HERE / "files")
            prepare(target)
            shutil.copy(str(file), str(target))
    if not task["patched"]:
        return True
    only = ["--include=" + re.sub(r"([*?[\\])", r"\\\1", name) for name in task["patched"]]
    command = ["git", "apply", "--whitespace=nowarn", "-C1", *only, str(HERE / "hidden.diff")]
    return subprocess.call(command, cwd=str(repository)) == 0


def lay_hooks(task: Dict[str, Any]) -> None:
    remove(Path(task["reports"]).parent)
    Path(task["reports"]).mkdir(parents=True)
    for name, text in task["hooks"].items():
        prepare(Path(name))
        Path(name).write_bytes(text.encode())
        Path(name).chmod(0o755)


def json_objects(lines: List[str]) -> Iterator[Dict[str, Any]]:
    for line in lines:
        try:
            yield json.loads(line[line.index("{") :])
        except ValueError:
            continue


def hooks_results(folder: Path) -> Iterator[Result]:
    for report in sorted(folder.glob("*-*")):
        for event in json_objects(report.read_bytes().decode(errors="replace").split("\n")):
            if event.get("event") in ("test", "group_failed"):
                has_passed = event.get("status") == "passed" or "expected_to_fail" in event
                yield event["id"], has_passed


def go_results(lines: List[str]) -> Iterator[Result]:
    for event in json_objects([line for line in lines if line.startswith('{"Time"')]):
        if event.get("Action") in ("pass", "fail", "skip") and "Test" in event:
            yield event["Package"] + "::" + event["Test"], event["Action"] == "pass"


def cargo_results(lines: List[str]) -> Iterator[Result]:
    file = ""
    doctests = []
    for line in lines:
        binary = re.match(r"\s+Running (?:unittests )?(.+\.rs) \(", line)
        test = re.match(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", line)
        doctest = test and re.match(r"(.+?) ?\(line (\d+)\)", test.group(1))
        if binary:
            file = binary.group(1)
        elif test and doctest:
            doctests.append((int(doctest.group(2)), doctest.group(1), test.group(2) == "ok"))
        elif test and file:
            yield file + "::" + test.group(1), test.group(2) == "ok"
    for _, name, has_passed in sorted(doctests):
        yield name + " crate" * name.endswith(" -"), has_passed


def has_passed(wanted: str, results: Dict[str, List[bool]]) -> bool:
    """A repeated id is wanted as `id (2)`, and a long one by its start and a digest."""
    repeat = re.fullmatch(r"(.*) \((\d+)\)", wanted, re.DOTALL)
    name, number = wanted, 1
    if repeat and wanted not in results:
        name, number = repeat.group(1), int(repeat.group(2))
    if name in results:
        return results[name][number - 1 : number] == [True]
    # Cargo names a file from its own package, and not from the workspace.
    starts = [at.end() for at in re.finditer("/", name.partition(".rs::")[0])]
    alike = [name[at:] for at in starts if ".rs::" in name and name[at:] in results][:1]
    if len(name.encode()) > MAX_ID_BYTES:
        alike = [one for one in results if one.startswith(name.rpartition("\u2026")[0])]
    return bool(alike) and all(all(results[one]) for one in alike)


def run_tests(task: Dict[str, Any], folder: Path) -> Tuple[bool, List[str]]:
    environment = {**os.environ, **task["environment"], "CI": "true", "NO_COLOR": "1"}
    programs = [str(one / "node_modules/.bin") for one in (folder, *folder.parents)]
    environment["PATH"] = ":".join([*programs, environment["PATH"]])
    if task["build"]:
        # One that fails leaves the tests to say what still works.
        subprocess.call(task["build"], cwd=str(folder), env=environment)
    lay_hooks(task)
    environment["GOFLAGS"] = environment.get("GOFLAGS", "") + " -json -count=1"
    ran = subprocess.run(
        task["test"],
        cwd=str(folder),
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    sys.stdout.buffer.write(ran.stdout)
    return ran.returncode == 0, ran.stdout.decode(errors="replace").split("\n")


def is_solved(task: Dict[str, Any]) -> bool:
    repository = Path(task["repository"])
    lay_hooks(task)
    if not lay_hidden_tests(task, repository):
        return False
    install = HERE / "install/install.sh"
    if install.exists() and subprocess.call(["sh", str(install)]) != 0:
        return False
    has_succeeded, lines = run_tests(task, repository / task["directory"])
    results = {}  # type: Dict[str, List[bool]]
    found = list(hooks_results(Path(task["reports"])))
    for name, outcome in found or [*go_results(lines), *cargo_results(lines)]:
        results.setdefault(name, []).append(outcome)
    failing = [name for name in task["mustPass"] if not has_passed(name, results)]
    for name in failing:
        sys.stdout.buffer.write(("Did not pass: " + name + "\n").encode())
    return not failing if task["mustPass"] else has_succeeded


def main() -> None:
    reward = is_solved(json.loads((HERE / "task.json").read_bytes().decode()))
    # The code under test may have written one, and it would win.
    remove(Path(sys.argv[1]).with_suffix(".json"))
    prepare(Path(sys.argv[1]))
    Path(sys.argv[1]).write_text(str(int(reward)) + "\n")


if __name__ == "__main__":
    main()
