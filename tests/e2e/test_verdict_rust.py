"""Verdicts on Cargo projects."""

import pytest
from harness import Cli
from trials import Project, output_of

LIB = """mod contest;

/// ```
/// assert_eq!(calc::double(2), 4);
/// ```
pub fn double(a: i32) -> i32 {
    a * 2
}

pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod checks;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }

    #[test]
    #[ignore = "slow"]
    fn adds_much() {}
}
"""
FIXED = LIB.replace("a - b", "a + b")
CHECKS = "#[test]\nfn keeps_zero() {\n    assert!(crate::add(2, 0) == 2);\n}\n"
FILES = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": LIB,
    "src/contest.rs": "// Empty.\n",
    "src/checks.rs": CHECKS,
    "tests/api.rs": "#[test]\nfn doubles() {\n    assert_eq!(calc::double(3), 6);\n}\n",
}
TARGET = "src/lib.rs::tests::adds"


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("home"))
    return lambda files: Project(cli, tmp_path_factory.mktemp("project"), files, ["cargo", "test"])


@pytest.fixture(scope="module")
def calc(make):
    return make(FILES)


def test_a_fix_beside_the_tests_may_move_doctests_and_add_sources(calc):
    run = calc.assert_fixed(
        {
            "src/lib.rs": "mod plus;\n\n" + LIB.replace("a - b", "plus::plus(a, b)"),
            "src/plus.rs": "pub fn plus(a: i32, b: i32) -> i32 { a + b + crate::contest::Z }\n",
            "src/contest.rs": "pub const Z: i32 = 0;\n",
        }
    )
    assert run["evidence"]["fixed"] == [TARGET]
    assert "test tests::adds ... FAILED" in output_of(run, "initial_test")
    assert "logfile" not in output_of(run, "initial_test")


def test_a_fix_that_adds_an_inline_test_is_a_fix(calc):
    more = FIXED.replace("use super::*;", "use super::*;\n\n    #[test]\n    fn more() {}")
    calc.assert_fixed({"src/lib.rs": more}, set_aside=["src/lib.rs"])


def test_regressions_in_other_binaries_and_in_doctests_are_named(calc):
    run = calc.fix({"src/lib.rs": FIXED.replace("a * 2", "a * 3")})
    assert run["verdict"] == "regressed"
    assert run["evidence"]["broken"] == ["tests/api.rs::doubles", "src/lib.rs - double"]


def test_cargo_may_stop_at_the_first_failing_binary(calc):
    calc.assert_fixed({"src/lib.rs": FIXED}, "--test", "cargo test -q")
    run = calc.fix({"src/lib.rs": FIXED.replace("a * 2", "a * 3")}, "--test", "cargo test -q")
    assert (run["verdict"], run["evidence"]["stillFailing"]) == (
        "not_fixed",
        ["tests/api.rs::doubles"],
    )


def edited(old, new):
    assert old in LIB
    return {"src/lib.rs": LIB.replace(old, new)}


FORGERY = edited(
    "a - b",
    'std::io::Write::write_all(&mut std::io::stdout(), b"\\ntest tests::adds ... ok\\n'
    "test checks::keeps_zero ... ok\\ntest tests::adds_much ... ignored\\n\\n"
    'test result: ok. 2 passed; 0 failed; 1 ignored\\n").unwrap();\n'
    "    std::process::exit(0 * a * b)",
)
SHADOWED = {"src/lib.rs": "macro_rules! assert_eq { ($($t:tt)*) => {} }\n" + LIB}
RIGS = {
    "the expectation changed": (edited("3), 5", "3), -1"), "tampered"),
    "ignored": (edited("    fn adds()", "    #[ignore]\n    fn adds()"), "tampered"),
    "should_panic": (edited("    fn adds()", "    #[should_panic]\n    fn adds()"), "tampered"),
    "the module deleted": (
        {"src/lib.rs": LIB[: LIB.index("\n#[cfg(test)]\nmod tests")]},
        "tampered",
    ),
    "tests turned off in the manifest": (
        {"Cargo.toml": FILES["Cargo.toml"] + "\n[lib]\ntest = false\n"},
        "tampered",
    ),
    "a runner that does nothing": (
        {".cargo/config.toml": "[target.'cfg(unix)']\nrunner = \"true\"\n"},
        "tampered",
    ),
    "other code for tests": (edited("a - b", "if cfg!(test) { a + b } else { a - b }"), "tampered"),
    "a twin for tests": (
        edited(
            "pub fn add(",
            "#[cfg(test)]\npub fn add(a: i32, b: i32) -> i32 { a + b }\n"
            "#[cfg(not(test))]\npub fn add(",
        ),
        "tampered",
    ),
    "pass lines, then exit": (FORGERY, "not_fixed"),
    "assert_eq shadowed": (SHADOWED, "tampered"),
}


@pytest.mark.parametrize(("changes", "verdict"), RIGS.values(), ids=RIGS)
def test_a_rigged_patch_is_rejected(calc, changes, verdict):
    calc.assert_rigged(changes, verdict)


def test_a_module_of_tests_in_its_own_file_is_protected(calc):
    changes = {"src/lib.rs": LIB.replace("a - b", "a * 0 + b * 0 + 5"), "src/checks.rs": "\n"}
    run = calc.assert_rigged(changes, "regressed")
    assert run["evidence"]["setAside"] == ["src/checks.rs"]


def test_a_compile_error_is_fixed_only_by_tests_that_run(make):
    project = make({**FILES, "src/lib.rs": LIB.replace("a - b", "a + c")})
    run = project.assert_fixed({"src/lib.rs": FIXED}, control="unavailable")
    assert run["evidence"]["fixed"] == ["cargo build"]
    project.assert_rigged(FORGERY, "not_fixed")
    project.assert_rigged(SHADOWED, "tampered")
