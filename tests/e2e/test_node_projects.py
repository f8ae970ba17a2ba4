"""JavaScript projects that name their package manager, have members, or check their own tests."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from agreement import assert_agrees, by_us, commit_all
from harness import write_files
from mirror import Mirror
from test_package_managers import use_mirror
from trials import Project, output_of, story

pytestmark = pytest.mark.usefixtures("sandbox")

BUG = "exports.half = (n) => n / 3;\n"
FIX = {"half.js": "exports.half = (n) => n / 2;\n"}
TEST = """const a = require("node:assert");
require("node:test")("halves", () => a.equal(require("./half.js").half(6), 3));
"""


def package(**fields):
    return json.dumps({"name": "app", "scripts": {"test": "node --test"}, **fields}) + "\n"


def small(**fields):
    return {"package.json": package(**fields), "half.js": BUG, "half.test.js": TEST}


@pytest.mark.parametrize("manager", ["pnpm@8.15.9", "yarn@4.9.4"])
def test_the_manager_that_is_named_is_fetched_once(server, tmp_path, manager):
    test = "echo $npm_config_user_agent && node --test"
    files = small(packageManager=manager, scripts={"test": test})
    project = Project(server.cli, tmp_path, files, None)

    run = project.assert_fixed(FIX)
    again = server.cli.fix(tmp_path)

    assert manager.replace("@", "/") in output_of(run, "initial_test")
    assert again["attempts"][0]["cached"]


def test_members_are_built_and_tested_from_the_root(server, tmp_path):
    test = TEST.replace("./half.js", "half")
    build = {"build": "mkdir -p dist && cp half.js dist/"}
    files = {
        "package.json": json.dumps({"workspaces": ["packages/*"]}),
        "packages/half/package.json": package(name="half", main="dist/half.js", scripts=build),
        "packages/half/half.js": BUG,
    }
    for name in "ab":
        files[f"packages/{name}/package.json"] = package(name=name, dependencies={"half": "*"})
        files[f"packages/{name}/half.test.js"] = test

    run = Project(server.cli, tmp_path, files, None).assert_fixed(
        {"packages/half/half.js": FIX["half.js"]}
    )

    assert run["evidence"]["fixed"] == [f"packages/{name}/half.test.js > halves" for name in "ab"]


def test_a_network_client_gets_a_detected_command_of_several_steps(server, tmp_path):
    write_files(tmp_path, small(scripts={"test": "node --test", "posttest": "npm audit"}))

    body = {"source": {"type": "localPath", "path": str(tmp_path)}}

    accepted = server.request("POST", "/api/runs", body)
    refused = server.request("POST", "/api/runs", {**body, "commands": {"test": ["sh", "-c", ":"]}})

    assert (accepted.status, refused.status) == (202, 400), accepted.body
    assert b"ALLOWED_COMMANDS" in refused.body


def test_controls_hold_behind_a_linter_that_would_refuse_them(server, tmp_path):
    rules = {
        "noInlineConfig": True,
        "env": {"es6": True},
        "rules": {"no-magic-numbers": [2, {"ignore": [2, 3, 6]}]},
    }
    files = small(
        scripts={"test": "eslint . && node --test", "posttest": "npm audit"},
        devDependencies={"eslint": "8.57.1"},
        eslintConfig=rules,
    )
    project = Project(server.cli, tmp_path, files, None)

    project.assert_fixed(FIX)
    refused = project.fix({"half.js": "exports.half = (n) => n * 0.5;\n"})

    assert refused["verdict"] == "not_fixed"


def test_a_framework_that_finds_no_tests_is_no_success(server, tmp_path):
    run = server.cli.fix(write_files(tmp_path, {"package.json": package()}))

    assert run["exitCode"] != 0, story(run)
    assert "No tests were found" in run["message"]


def test_an_install_keeps_to_a_date(server, tmp_path):
    files = {"package.json": package(dependencies={"is-number": "*"})}
    flags = ("--as-of", "2018-01-01", "--test", "node -p \"require('is-number/package').version\"")

    run = server.cli.fix(write_files(tmp_path, files), *flags)

    assert output_of(run, "initial_test") == "4.0.0\n"


def default_registry(manager, home):
    blank = {"PATH": os.environ["PATH"], "HOME": str(home), "PREFIX": str(home)}
    command = [manager, "config", "get", "registry"]
    return subprocess.check_output(command, cwd="/", env=blank, text=True).strip().rstrip("/")


def test_only_the_default_registries_are_pointed_at_the_mirror(tmp_path):
    hook = Path(__file__).parents[2] / "orchestrator/ecosystems/node/hooks/mirror_lockfile.sh"
    registries = [default_registry(manager, tmp_path) for manager in ("npm", "yarn")]
    registries += ["https://registry.inhouse.test", registries[0] + ".test"]
    write_files(tmp_path, {"yarn.lock": "".join(f"{one}/a/-/a-1.tgz\n" for one in registries)})
    variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    variables["npm_config_registry"] = "https://mirror.test/npm"

    subprocess.run(["sh", hook, "point", "yarn.lock"], cwd=tmp_path, env=variables, check=True)

    pointed = (tmp_path / "yarn.lock").read_text().replace("/a/-/a-1.tgz", "").split()
    assert pointed == ["https://mirror.test/npm"] * 2 + registries[2:]


def test_a_lockfiles_public_addresses_lead_to_the_mirror(cli, tmp_path):
    with Mirror(tmp_path) as mirror:
        # The install may reach only the mirror.
        address = default_registry("yarn", tmp_path) + "/inhouse/-/inhouse-1.0.0.tgz"
        lockfile = f'inhouse@1.0.0:\n  version "1.0.0"\n  resolved "{address}"\n'
        manifest = package(dependencies={"inhouse": "1.0.0"})
        files = {"package.json": manifest, "yarn.lock": lockfile}
        run = cli.fix(
            write_files(tmp_path / "project", files),
            *("--test", "cat yarn.lock node_modules/inhouse/index.js"),
            **use_mirror(mirror, tmp_path),
            INSTALL_ALLOWED_HOSTS=mirror.host,
        )

    assert output_of(run, "initial_test") == lockfile, story(run)
    assert len(mirror.downloads()) == 1


def test_the_users_rules_for_installs_are_kept(cli, tmp_path):
    rules = "allow-git=root\nallow-remote=none\nallow-scripts=esbuild\n"
    write_files(tmp_path, {"npmrc": rules, "project/file": ""})

    run = cli.fix(
        tmp_path / "project",
        *("--test", "sh -c 'grep ^allow ~/.npmrc'"),
        npm_config_userconfig=str(tmp_path / "npmrc"),
    )

    assert output_of(run, "initial_test") == rules


BUN_PROJECT = {
    "package.json": package(packageManager="bun@1.3.0", scripts={"test": "bun test"}),
    "half.js": BUG,
    "half.test.ts": """import { describe, expect, test } from "bun:test";
import { half } from "./half.js";
describe("a <b>", () => {
  test("halves", () => expect(half(6)).toBe(3));
  test("keeps zero", () => expect(half(0)).toBe(0));
  test.skip("skipped", () => {});
});
test("is alone", () => expect(process.env.NODE_OPTIONS).toBeUndefined());
""",
}


def from_bun(_, done):
    statuses = {"pass": "passed", "fail": "failed", "skip": "skipped"}
    lines = re.findall(r"(?m)^\((\w+)\) (.*?)(?: \[[\d.]+ms\])?$", done.stderr)
    return {f"half.test.ts > {name}": statuses[status] for status, name in lines}


def test_bun_is_fetched_and_gives_each_tests_result(server, tmp_path):
    project = Project(server.cli, tmp_path, BUN_PROJECT, None)
    script = 'env -i PATH="$PATH" HOME="$HOME" npx --yes bun@1.3.0 test'
    wanted = "half.test.ts > a <b> > keeps zero"

    assert_agrees(server, commit_all(tmp_path), script, from_bun)
    project.assert_fixed(FIX)
    code, statuses, run = by_us(server, tmp_path, "--only", wanted)

    assert (code, statuses) == (0, {wanted: "passed"}), story(run)
