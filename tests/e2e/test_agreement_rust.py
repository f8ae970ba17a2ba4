"""Cargo projects give here what they give by hand."""

import re

from agreement import assert_agrees, by_us, commit_all
from harness import make_diff, write_files
from trials import story

STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
ROOTS = {"calc": "calc/src/lib.rs", "setting": "calc/tests/setting.rs"}
LIB = """pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(2, 3), 5); }

    #[test]
    #[ignore]
    fn adds_much() {}
}
"""
SETTING = """use std::env;

#[test]
fn is_wrapped() { assert_eq!(env::var("WRAPPED").unwrap(), "a b"); }

#[test]
fn sees_no_runner() { assert!(env::vars().all(|(name, _)| !name.ends_with("_GNU_RUNNER"))); }

#[test]
fn starts_cargo() {
    assert!(std::process::Command::new(env!("CARGO")).arg("tree").status().unwrap().success());
}
"""
ARGUMENTS = "#[test]\nfn has_no_arguments() { assert_eq!(std::env::args().count(), 1); }\n"
FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["calc"]\nresolver = "2"\n',
    ".cargo/config.toml": "[target.'cfg(target_os = \"none\")']\nrunner = 'false'\n"
    "[target.'cfg(all(unix, not(windows)))']\nrunner = ['env', 'WRAPPED=a b']\n",
    "calc/Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    "[lib]\ndoctest = false\n",
    "calc/src/lib.rs": LIB,
    "calc/tests/setting.rs": SETTING,
}


def console(_, process):
    statuses, root = {}, None
    pattern = r"deps/(\w+)-\w+\)$|^test (\S+) \.\.\. (\w+)"
    for binary, name, word in re.findall(pattern, process.stdout, re.MULTILINE):
        root = ROOTS.get(binary, root)
        if name:
            statuses[f"{root}::{name}"] = STATUSES[word]
    return statuses


def test_a_workspace_with_its_own_runner_agrees(server, tmp_path):
    files = {**FILES, "calc/tests/setting.rs": SETTING + ARGUMENTS}
    repository = commit_all(write_files(tmp_path / "calc", files))
    assert_agrees(server, repository, "cargo test --no-fail-fast --workspace 2>&1", console)


def test_only_what_is_selected_runs(server, tmp_path):
    folder = write_files(tmp_path / "calc", FILES)
    code, statuses, run = by_us(server, folder, "--only", "calc/tests")
    assert (code, list(statuses.values())) == (0, ["passed"] * 3), story(run)

    patch = make_diff(FILES, {"calc/src/lib.rs": LIB.replace("a - b", "a + b")})
    run = server.cli.fix(folder, "--only", "calc/src/lib.rs::tests::adds", patch=patch)
    assert (run["verdict"], run["evidence"]["control"]) == ("fixed", "held"), story(run)
