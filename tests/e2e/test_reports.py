"""What `check` writes for a pull request: Markdown, and annotations under GitHub Actions."""

import json
import re
import subprocess
from xml.etree import ElementTree

import cmarkgfm
from cmarkgfm.cmark import Options
from harness import SUM_FIX, SUM_PROJECT, make_diff, write_files

QUICK = ("--install", "", "--test", "node --test", "--confirm", "0")
ODD = "`a`` | <img src=x> @someone #1 [x](y) www.example.test :+1: ##[error]x"
PRINTED = "::error::one\n\u2003::add-mask::two\n```\n</details> ##[group] 100%"
FILES = {
    **SUM_PROJECT,
    "sum.js": "module.exports = (a, b) => a + b;\n",
    "odd.test.js": (
        "require('node:test')(\n"
        f"  {json.dumps(ODD)},\n"
        f"  () => {{ if (!require('./sum')(1, 1)) throw new Error({json.dumps(PRINTED)}); }});\n"
    ),
}
BREAK = make_diff(FILES, {"sum.js": "module.exports = (a, b) => (a === 1 ? 0 : a + b);\n"})


def rendered(path):
    """As GitHub's parser reads it, with raw HTML let through."""
    options = Options.CMARK_OPT_UNSAFE
    html = cmarkgfm.github_flavored_markdown_to_html(path.read_text(), options)
    return ElementTree.fromstring(f"<body>{html}</body>")


def assert_only_our_markup(page):
    tags = {"body", "h3", "p", "ul", "li", "strong", "code", "sub", "details", "summary", "pre"}
    assert {element.tag for element in page.iter()} <= tags
    prose = "".join(
        ("" if element.tag == "code" else element.text or "") + (element.tail or "")
        for element in page.iter()
    )
    assert not re.search(r"[@#`|<]|www|:\+1:", prose), prose


def workflow_commands(text):
    """The lines that the runner would obey."""
    lines = re.split(r"[\r\n]", text)
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_a_broken_test_is_text_in_every_report(cli, tmp_path):
    folder = write_files(tmp_path / "repository" / "web,app", FILES)
    subprocess.run(["git", "init", "-q", folder.parent], check=True)
    report = tmp_path / "report.md"
    flags = (*QUICK, "--patch", "-", "--markdown", report, "--json", "--verbose")
    result = cli.run("check", folder, *flags, stdin=BREAK, GITHUB_ACTIONS="true")

    run = json.loads(result.stdout)
    assert (result.returncode, run["evidence"]["broken"]) == (1, [f"odd.test.js > {ODD}"])
    assert "add-mask" in result.stderr
    assert workflow_commands(result.stdout) == []
    (annotation,) = workflow_commands(result.stderr)
    assert re.match(
        r"::error file=web%2Capp/odd.test.js,line=\d,title=Broken test::odd", annotation
    )
    assert "100%25" in annotation

    page = rendered(report)
    assert_only_our_markup(page)
    assert page.find("h3/code").text == "regressed"
    assert page.find("ul/li/code").text == f"odd.test.js > {ODD}"

    shown = cli.run("show", run["id"], "--verbose", GITHUB_ACTIONS="true").stdout
    assert re.search(r"✓ base .*3 passed.*\n(.*\n)*.*✗ head +2 passed, 1 failed", shown)
    assert re.search(r"Broken \(1\).*\n  odd.test.js > .*\n(      .*\n)*      .*100%", shown)
    assert "End of the output" not in shown
    assert workflow_commands(shown) == []


def test_a_partial_fix_is_told_briefly_and_can_be_tolerated(cli, project):
    fails = "test('is hopeless', () => assert.fail('start' + '\\n.'.repeat(1200) + '\\nend'));\n"
    write_files(project, {"sum.test.js": SUM_PROJECT["sum.test.js"] + fails})
    refused = cli.run("fix", project, *QUICK, "--patch", "-", stdin=SUM_FIX)
    assert refused.stdout.startswith(
        "not_fixed: The patch fixes 1 test, but 1 test still fails as it did before.\n"
        "To accept that, add --tolerate-failing.\n\nStill failing (1)\n"
    )

    run = cli.fix(project, *QUICK, "--tolerate-failing", patch=SUM_FIX)
    assert (run["verdict"], run["exitCode"]) == ("fixed", 0)
    assert run["evidence"]["stillFailing"] == ["sum.test.js > is hopeless"]
    message = run["evidence"]["failures"][0]["message"]
    assert len(message) < 2100
    assert re.search(r"start.*…\n.*\nend", message, re.DOTALL)


def test_fix_reports_a_failed_install_with_its_output(cli, tmp_path):
    files = {**FILES, "install.sh": "cat printed; exit 1\n", "printed": f"{PRINTED}\n{ODD}\n"}
    report = tmp_path / "report.md"
    flags = ("--install", "sh install.sh", "--markdown", report)
    result = cli.run("fix", write_files(tmp_path / "project", files), *flags, GITHUB_ACTIONS="true")

    assert workflow_commands(result.stdout + result.stderr) == []
    page = rendered(report)
    assert_only_our_markup(page)
    assert page.find("h3/code").text == "install_failed"
    assert page.find("details/pre/code").text == files["printed"]
