"""The manual's pages, taken apart by a Markdown parser."""

import functools
import re

from markdown_it import MarkdownIt

from bootmatrix.util import shipped

CHECKOUT = shipped.COLLECTION.resolve()
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


@functools.cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def _inline(page, *kinds):
    return [child for token in _tokens(page) for child in token.children or [] if child.type in kinds]


def blocks(*languages):
    """The text of each block in those languages, by its page and line. An indented one has none."""
    return {
        f"{page.relative_to(CHECKOUT)}:{token.map[0] + 1}": token.content
        for page in PAGES
        for token in _tokens(page)
        if token.type in ("fence", "code_block") and token.info in languages
    }


def code_spans(page):
    return [span.content for span in _inline(page, "code_inline")]


def links(page):
    return [link.attrs.get("href") or link.attrs["src"] for link in _inline(page, "link_open", "image")]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
