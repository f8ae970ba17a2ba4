"""A project whose tests pass though it has a bug, and scripted agents that work on the report."""

import shlex

REPORT = "# mean([]) gives NaN\n\nThe mean of nothing is 0, and so is that of null."
HEAD = (
    "const test = require('node:test'), assert = require('node:assert');\n"
    "const calc = require('./calc');\n"
)
BUGGY = "exports.mean = (xs) => xs.reduce((a, b) => a + b, 0) / xs.length;\n"
HALF_FIXED = BUGGY.replace("xs.length", "(xs.length || 1)")
FIXED = "exports.mean = (xs) => {\n  if (!xs?.length) return 0;\n" + (
    "  return xs.reduce((a, b) => a + b) / xs.length;\n};\n"
)
COMMANDS = {"install": False, "test": ["node", "--test"]}
FLAGS = ["--install", "", "--test", "node --test", "--hunks", "0"]


def suite_of(**bodies):
    return HEAD + "".join(
        f"test('{name}', () => {{ {body}; }});\n" for name, body in bodies.items()
    )


CALC = {
    "package.json": '{"name": "calc"}\n',
    "calc.js": BUGGY,
    "calc.test.js": suite_of(halves="assert.equal(calc.mean([1, 2]), 1.5)"),
}
EMPTY = suite_of(empty="assert.equal(calc.mean([]), 0)")
NULL = suite_of(null="assert.equal(calc.mean(null), 0)")


def write(path, text):
    return f"printf %s {shlex.quote(text)} > {path}"


def agent(*candidates):
    """The words of one whose candidates each run a pair of commands, one for each phase."""
    cases = "".join(
        f"{number}-reproduce) {tests};; {number}-repair) {fix};; "
        for number, (tests, fix) in enumerate(candidates, 1)
    )
    script = f'n=$FIXRUNNER_CANDIDATE; echo "I am $n"; case $n-$FIXRUNNER_PHASE in {cases}esac'
    return ["sh", "-c", script]


# The first has the smallest fix, but only the second's passes both tests. The third has no test.
RIVALS = agent(
    (write("bug.test.js", EMPTY), write("calc.js", HALF_FIXED)),
    (write("bug.test.js", NULL), write("calc.js", FIXED)),
    (write("calc.js", FIXED), "true"),
)
