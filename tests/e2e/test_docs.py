"""The documents that are made from the code are current, and links lead somewhere."""

import re

from harness import ROOT


def test_the_settings_documents_are_those_of_the_code(cli):
    assert (ROOT / ".env.example").read_text() == cli.run("settings", "--example").stdout
    manual = (ROOT / "docs" / "settings.md").read_text()
    assert manual[manual.index("## Services") :] == cli.run("settings", "--markdown").stdout


def test_relative_links_lead_to_files():
    links = [
        page.parent / target
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
