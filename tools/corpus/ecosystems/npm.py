"""Bugs in npm packages, across tape, tap, mocha, jest, vitest, node:test, ava and uvu."""

import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tools.corpus.task import Task, run_tool, unpack


@dataclass(frozen=True, kw_only=True)
class NpmTask(Task):
    # These replace the package's own, which bring linters and browsers along.
    test_script: str
    dev_dependencies: dict[str, str] = field(default_factory=dict)

    line_comment = "//"

    def download(self, version: str, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as downloads:
            spec = f"{self.package}@{version}"
            run_tool(["npm", "pack", "--ignore-scripts", spec], Path(downloads))
            (archive,) = Path(downloads).glob("*.tgz")
            unpack(archive, folder)

    def make_runnable(self, repo: Path) -> None:
        path = repo / "package.json"
        manifest = json.loads(path.read_bytes())
        manifest.update(scripts={"test": self.test_script}, devDependencies=self.dev_dependencies)
        path.write_text(json.dumps(manifest, indent=2) + "\n")


TASKS = (
    NpmTask(
        id="minimist-proto",
        package="minimist",
        broken="1.2.5",
        fixed="1.2.6",
        tests=("test",),
        fix=("index.js",),
        test_script="tape 'test/*.js'",
        dev_dependencies={"tape": "5.9.0"},
        quick=True,
    ),
    NpmTask(
        id="qs-proto",
        package="qs",
        broken="6.10.2",
        fixed="6.10.3",
        tests=("test",),
        fix=("lib/parse.js", "lib/stringify.js"),
        test_script="tape 'test/*.js'",
        dev_dependencies={
            "tape": "5.9.0",
            "for-each": "0.3.3",
            "has-symbols": "1.0.3",
            "iconv-lite": "0.5.2",
            "object-inspect": "1.12.3",
            "safer-buffer": "2.1.2",
        },
    ),
    NpmTask(
        id="shell-quote-escape",
        package="shell-quote",
        broken="1.7.2",
        fixed="1.7.3",
        tests=("test",),
        fix=("index.js",),
        test_script="tape 'test/*.js'",
        dev_dependencies={"tape": "5.9.0"},
    ),
    NpmTask(
        id="fast-uri-fragment",
        controls=("unavailable",),  # The baseline crashes before the controls.
        package="fast-uri",
        broken="3.1.1",
        fixed="3.1.2",
        tests=("test",),
        fix=("index.js", "lib/utils.js"),
        test_script="tape 'test/*.test.js'",
        dev_dependencies={"tape": "5.9.0", "ajv": "8.16.0"},
    ),
    NpmTask(
        id="fast-redact-null",
        package="fast-redact",
        broken="3.1.0",
        fixed="3.1.1",
        tests=("test",),
        fix=("lib/modifiers.js",),
        test_script="tap --no-esm --reporter=tap test/index.js",
        dev_dependencies={"tap": "12.7.0"},
    ),
    NpmTask(
        id="rfdc-handlers",
        package="rfdc",
        broken="1.3.1",
        fixed="1.4.0",
        tests=("test",),
        fix=("index.js",),
        test_script="tap --no-esm --reporter=classic test/index.js",
        dev_dependencies={"tap": "12.7.0"},
    ),
    NpmTask(
        id="process-warning-unlimited",
        package="process-warning",
        broken="2.3.0",
        fixed="2.3.1",
        tests=("test",),
        fix=("index.js",),
        test_script=(
            "tap --disable-coverage --allow-empty-coverage test/issue-88.test.js"
            " test/emit-once-only.test.js test/index.test.js"
        ),
        dev_dependencies={"tap": "18.8.0"},
    ),
    NpmTask(
        id="url-format-array",
        package="url",
        broken="0.11.1",
        fixed="0.11.2",
        tests=("test/index.js",),
        fix=("url.js",),
        test_script="mocha --ui tdd test/index.js",
        dev_dependencies={"mocha": "10.8.2"},
    ),
    NpmTask(
        id="date-format-utc",
        package="date-format",
        broken="2.1.0",
        fixed="3.0.0",
        tests=("test",),
        fix=("lib/index.js",),
        test_script="mocha",
        dev_dependencies={"mocha": "10.8.2", "should": "13.2.3"},
        quick=True,
    ),
    NpmTask(
        id="comment-parser-empty-block",
        package="comment-parser",
        broken="1.3.0",
        fixed="1.3.1",
        tests=("tests",),
        fix=("src/parser/index.ts",),
        test_script="jest --coverage=false --runInBand --verbose tests/unit/parser.spec.ts",
        dev_dependencies={
            "jest": "27.5.1",
            "ts-jest": "27.1.5",
            "typescript": "4.9.5",
            "@types/jest": "27.5.2",
            "@types/node": "16.18.126",
        },
    ),
    NpmTask(
        id="get-user-locale-posix",
        package="get-user-locale",
        broken="2.2.1",
        fixed="2.3.0",
        tests=("src/index.spec.ts", "src/index.node.spec.ts"),
        fix=("src/index.ts",),
        test_script="vitest run --environment jsdom",
        dev_dependencies={"vitest": "0.34.6", "jsdom": "21.1.2"},
    ),
    NpmTask(
        id="fastify-error-stack",
        package="@fastify/error",
        broken="4.0.0",
        fixed="4.1.0",
        tests=("test",),
        fix=("index.js",),
        test_script="node --test",
        quick=True,
    ),
    NpmTask(
        id="find-my-way-path-utils",
        package="find-my-way",
        broken="9.4.0",
        fixed="9.5.0",
        tests=("test",),
        fix=("index.js", "lib/constrainer.js", "lib/handler-storage.js"),
        test_script=(
            "node --test --test-reporter=spec test/for-in-loop.test.js"
            " test/path-utils.test.js test/constraints.test.js"
        ),
    ),
    NpmTask(
        id="eleventy-navigation-missing",
        package="@11ty/eleventy-navigation",
        broken="0.3.2",
        fixed="0.3.3",
        tests=("test",),
        fix=("eleventy-navigation.js",),
        test_script="ava",
        dev_dependencies={"ava": "5.3.1"},
    ),
    NpmTask(
        id="devalue-sparse",
        controls=("unavailable",),  # The baseline crashes before the controls.
        package="devalue",
        broken="5.6.2",
        fixed="5.6.3",
        tests=("src/utils.test.js",),
        fix=(
            "src/constants.js",
            "src/parse.js",
            "src/stringify.js",
            "src/uneval.js",
            "src/utils.js",
        ),
        test_script="uvu src test.js",
        dev_dependencies={"uvu": "0.5.6"},
    ),
    NpmTask(
        id="devalue-base64",
        package="devalue",
        broken="5.6.4",
        fixed="5.7.0",
        tests=("src/utils.test.js", "src/base64.test.js"),
        fix=("src/base64.js",),
        test_script="uvu src test.js",
        dev_dependencies={"uvu": "0.5.6"},
        quick=True,
    ),
)
