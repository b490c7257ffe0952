"""Every link between the project's pages leads to a file, and to a heading that it has."""

import re

from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))]


def test_no_link_is_broken():
    assert [f"{page.name}: {target.name}#{anchor}"
            for page in PAGES for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links(ROOT / "README.md")}
