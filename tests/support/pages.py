"""Reports for tests: writing one, and reading it as a tree without a browser."""

import csv
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from support.cli import bootmatrix

AWKWARD_NAMES = (
    "</script><script>console.error(1)</script>",
    "<img src=x onerror=console.error(1)>",
    "'+datum.x+\"",
    "__proto__",
    "{{ 7 * 7 }} &amp; a.b[0]\\",
    "größe 内核 🐧",
)


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in ("meta", "link", "br"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self.builder.data(data)


def parse(html):
    tree = _Tree()
    tree.feed(html.removeprefix("<!DOCTYPE html>").strip())
    return tree.builder.close()


def report_of(*arguments):
    finished = bootmatrix("report", *arguments, "--output", "-")
    assert finished.status == 0, finished.stderr
    return parse(finished.stdout)


def section(page, name):
    return page.find(f".//*[@id='{name}']")


def words(element):
    return " ".join("".join(element.itertext()).split())


def rows(element):
    return [[words(cell) for cell in row] for row in element.iter("tr")]


def write_table(file, samples):
    """`samples` are (host, config, round, workload, value), higher being better."""
    with file.open("w", encoding="utf-8", newline="") as output:
        table = csv.writer(output)
        table.writerow(["host", "config", "round", "workload", "value", "metric", "unit", "better"])
        table.writerows([*sample, "rate", "1/s", "higher"] for sample in samples)
    return file
