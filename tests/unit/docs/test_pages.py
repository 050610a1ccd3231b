"""What the pages point to exists, and what the product has is on a page."""

import configparser
import re

import pytest
from support.manual import CHECKOUT, PAGES, anchors, code_spans, links


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page) if "://" not in link and is_broken(page, link)] == []


@pytest.mark.parametrize("link", ["docs/nowhere.md", "#nowhere", "docs/tested.md#nowhere"])
def test_a_broken_link_would_be_seen(link):
    assert is_broken(CHECKOUT / "README.md", link)


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) - {CHECKOUT / link for link in links(readme)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_the_files_that_a_page_names_exist(page):
    ours = re.compile(r"(tests|scripts|src|playbooks|molecule|dashboards)/[\w./-]*")
    assert [
        name for name in code_spans(page) if ours.fullmatch(name) and not (CHECKOUT / name).exists()
    ] == []


def test_the_table_of_what_was_tested_names_real_tests():
    rows = re.findall(r"^\|.*\|(.*)\|$", (CHECKOUT / "docs/tested.md").read_text(), re.M)
    names = re.findall(r"`(.*?)`", " ".join(rows))
    assert names
    assert [name for name in names if not (CHECKOUT / "tests" / name).exists()] == []


def test_the_layout_shows_the_layers_that_import_linter_holds():
    settings = configparser.ConfigParser()
    settings.read(CHECKOUT / ".importlinter")
    lines = settings["importlinter:contract:layers"]["layers"].strip().splitlines()
    layers = [set(line.split(" | ")) for line in lines]
    table = (CHECKOUT / "docs/architecture.md").read_text().partition("| In `src/bootmatrix/`")[2]
    rows = [set(re.findall(r"\w+", cell)) for cell in re.findall(r"^\| (`.*?) \|", table, re.M)]
    packages = {file.parent.name for file in CHECKOUT.glob("src/bootmatrix/*/__init__.py")}
    assert [row & packages for row in rows if row & packages] == [
        layer & packages for layer in layers if layer & packages
    ]
