"""The documents that are made from the code are current, and links lead somewhere."""

import re
from collections import Counter
from urllib.parse import unquote

from harness import ROOT, write_files


def test_the_settings_documents_are_those_of_the_code(cli):
    assert (ROOT / ".env.example").read_text() == cli.run("settings", "--example").stdout
    manual = (ROOT / "docs" / "settings.md").read_text()
    assert manual[manual.index("## Services") :] == cli.run("settings", "--markdown").stdout


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings, with a number for each repeat."""
    headings = re.findall(r"(?m)^#+ +(.*?) *$", re.sub(r"\]\([^)]*\)", "", prose_of(page)))
    names = Counter(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def relative_links(page):
    return re.findall(r"\]\((?!https?:|mailto:)([^)\s]+)", prose_of(page))


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or (target.is_file() and anchor in anchors_of(target)))


def test_relative_links_and_their_anchors_resolve():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [(page, link) for page in pages for link in relative_links(page)]
    assert any("#" in link for _, link in links)
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_the_check_sees_a_missing_file_or_heading(tmp_path):
    good = ["b.md", "b.md#its-own-name", "b.md#its-own-name-1", "#top"]
    bad = ["c.md", "b.md#top", "b.md#its-own-name-2", "b.md#comment", "#its-own-name"]
    files = {
        "a.md": "# Top\n" + "".join(f"[text]({link})\n" for link in good + bad),
        "b.md": "## It's own `name`\n\n```sh\n# comment\n```\n\n### Its own name\n",
    }
    page = write_files(tmp_path, files) / "a.md"
    assert [link for link in relative_links(page) if not resolves(page, link)] == bad
