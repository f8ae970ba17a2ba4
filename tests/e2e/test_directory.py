"""Projects that lie in a folder of their source."""

import json
import subprocess

from harness import SUM_PROJECT, make_diff, write_files

ADDS = "module.exports = (a, b) => a + b;\n"


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def test_the_only_project_below_the_root_is_found_and_judged_in_full(cli, tmp_path):
    files = {
        "README.md": "Sums.\n",
        "tools/package.json": "{}",
        **inside("examples/demo", SUM_PROJECT),
        **inside("services/my api", SUM_PROJECT),
    }
    changes = inside(
        "services/my api", {"sum.js": ADDS, "sum.test.js": "\n", "package.json": "{}\n"}
    )
    run = cli.fix(write_files(tmp_path / "source", files), patch=make_diff(files, changes))

    assert (run["verdict"], run["directory"]) == ("fixed", "services/my api")
    assert run["evidence"]["fixed"] == ["sum.test.js > adds"]
    assert run["evidence"]["control"] == "held"
    assert run["evidence"]["setAside"] == [
        "services/my api/package.json",
        "services/my api/sum.test.js",
    ]
    assert run["attempts"][0]["commands"][0]["cwd"].endswith("/services/my api")


def test_several_projects_are_listed(cli, tmp_path):
    files = {**inside("api", SUM_PROJECT), **inside("web", SUM_PROJECT)}
    result = cli.run("fix", write_files(tmp_path / "source", files))
    assert result.returncode == 2
    assert '2 projects below it have tests: "api", "web"' in result.stderr
    assert 'fixrunner.toml: directory = "api"' in result.stderr


def test_a_member_is_installed_from_its_workspace_and_tested_alone(cli, tmp_path):
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "packages/sum/package.json": json.dumps({"name": "@own/sum", "version": "1.0.0"}),
        "packages/sum/index.js": SUM_PROJECT["sum.js"],
        "packages/sum/other.test.js": "throw new Error('belongs to another member');\n",
        **inside("packages/app", SUM_PROJECT),
        "packages/app/sum.js": "module.exports = require('@own/sum');\n",
        "packages/app/slow.test.js": "require('node:test')('fails', () => { throw 1; });\n",
    }
    source = write_files(tmp_path / "source", files)
    subprocess.run(["npm", "install", "--package-lock-only", "--offline"], cwd=source, check=True)
    flags = ["--directory", "./packages/app/", "--only", "sum.test.js"]
    run = cli.fix(source, *flags, patch=make_diff(files, {"packages/sum/index.js": ADDS}))

    assert run["verdict"] == "fixed", run["message"]
    assert run["commands"]["install"][:2] == ["npm", "ci"]
    assert run["evidence"]["fixed"] == ["packages/app/sum.test.js > adds"]
    assert run["evidence"]["control"] == "held"
    install, tests = (attempt["commands"][0]["cwd"] for attempt in run["attempts"][:2])
    assert tests == install + "/packages/app"


def test_a_sibling_is_built_first_and_an_id_may_start_at_the_member(cli, tmp_path):
    build = {"build": "mkdir -p dist && cp sum.js dist/index.js"}
    sibling = {"name": "sum", "version": "1.0.0", "main": "dist/index.js", "scripts": build}
    app = {"name": "app", "dependencies": {"sum": "*"}, "scripts": {"test": "node --test"}}
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "packages/sum/package.json": json.dumps(sibling),
        "packages/sum/sum.js": SUM_PROJECT["sum.js"],
        **inside("packages/app", SUM_PROJECT),
        "packages/app/package.json": json.dumps(app),
        "packages/app/sum.js": "module.exports = require('sum');\n",
    }
    flags = ["--directory", "packages/app", "--only", "sum.test.js > adds"]
    patch = make_diff(files, {"packages/sum/sum.js": ADDS})
    run = cli.fix(write_files(tmp_path / "source", files), *flags, patch=patch)

    assert run["verdict"] == "fixed", run["message"]
    assert run["evidence"]["fixed"] == ["packages/app/sum.test.js > adds"]


def assert_starts_in_the_folder_with_its_programs(cli, tmp_path):
    install = "mkdir -p node_modules/.bin && ln -s ../../own.sh node_modules/.bin/own"
    source = write_files(tmp_path / "source", {"a/b/own.sh": '#!/bin/sh\necho "$PWD"; ls\n'})
    (source / "a/b/own.sh").chmod(0o755)
    run = cli.fix(source, "--directory", "a/b", "--install", f"sh -c '{install}'", "--test", "own")
    assert run["attempts"][1]["commands"][0]["stdout"].endswith("/a/b\nnode_modules\nown.sh\n")


def test_a_command_starts_in_the_folder_with_its_programs(cli, tmp_path):
    assert_starts_in_the_folder_with_its_programs(cli, tmp_path)


def test_so_it_does_on_the_remote_runner(remote, tmp_path):
    assert_starts_in_the_folder_with_its_programs(remote, tmp_path)
