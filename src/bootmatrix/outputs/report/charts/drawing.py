"""From a Vega-Lite specification to SVG for the page or a file, and names made fit for its labels."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring
from markupsafe import Markup

from bootmatrix.analysis.model import Comparison, Estimate, Host
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.palette import INK, MUTED, PAPER, RULE
from bootmatrix.outputs.vega import RENDERER

Spec = dict[str, Any]

LINE_HEIGHT = 14
CHARACTER_WIDTH = 6.6
"""A character's width is taken to be a little above the average at the charts' font size."""

# vl-convert measures text in Liberation Sans, and the other two have the same widths.
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_CONFIG = {
    "font": _FONT,
    "background": PAPER.light,
    "padding": 8,
    "view": {"stroke": None},
    "text": {"color": INK.light, "fontSize": 12, "lineBreak": "\n", "lineHeight": LINE_HEIGHT},
    "title": {
        "anchor": "start",
        "color": INK.light,
        "fontSize": 15,
        "offset": 14,
        "subtitleColor": MUTED.light,
        "subtitleFontSize": 12,
        "subtitlePadding": 5,
    },
    "axis": {
        "aria": False,
        "domain": False,
        "ticks": False,
        "gridColor": RULE.light,
        "labelColor": MUTED.light,
    },
    "legend": {
        "aria": False,
        "labelColor": MUTED.light,
        "labelFontSize": 11,
        "orient": "bottom",
        "title": None,
    },
}
_LONG_FRACTION = re.compile(r"(\.\d\d)\d+")
_GEOMETRY = ("d", "transform", "x2", "y2")
_INHERITED = ("fill", "stroke", "stroke-width", "fill-opacity", "font-size", "font-weight", "text-anchor")
_UNUSED = ("class", "role", "aria-roledescription", "aria-hidden", "pointer-events", "font-family")


@dataclass(frozen=True)
class Chart:
    svg: Markup
    """The chart, or a note in its place if it could not be drawn."""
    file_name: str
    """The name to save the chart under. It is empty if the chart could not be drawn."""


def draw(spec: Spec, title: str, subtitle: str, kind: str) -> Chart:
    heading = {"text": wrapped(title, 70, 2), "subtitle": wrapped(subtitle, 100, 3)}
    svg = RENDERER.to_svg({**spec, "title": heading, "config": _CONFIG})
    if svg is None:
        return Chart(Markup('<p class="note">The chart of {} could not be drawn.</p>').format(title), "")
    root = fromstring(svg)
    _tidy(root)
    root.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "font-family": _FONT,
        "role": "img",
        "aria-label": " ".join([*heading["text"], "-", *heading["subtitle"]]),
    }
    stem = re.sub(r"\W+", "-", f"{title[:80]} {kind}").strip("-").lower()
    return Chart(Markup(tostring(root, encoding="unicode")), f"{stem}.svg")


def layer(kind: str, mark: Spec, **encoding: Spec) -> Spec:
    """Draws the rows of the data whose `kind` is this one."""
    return {
        "transform": [{"filter": {"field": "kind", "equal": kind}}],
        "mark": mark | {"aria": "description" in encoding},
        "encoding": encoding,
    }


def literal(field: str) -> Spec:
    """Returns an encoding whose field holds the colour or size itself."""
    return {"field": field, "type": "nominal", "scale": None}


def _tidy(element: Element) -> None:
    """Turns descriptions into tooltips, and drops what only makes the file larger."""
    element.tag = element.tag.rpartition("}")[2]
    description = element.attrib.pop("aria-label", None)
    is_mark = element.get("role") == "graphics-symbol" and element.tag != "g"
    for name in _UNUSED:
        element.attrib.pop(name, None)
    for name in _GEOMETRY:
        if name in element.attrib:
            element.set(name, _LONG_FRACTION.sub(r"\1", element.attrib[name]))
    for child in element:
        _tidy(child)
    element[:] = [child for child in element if not _is_blank(child)]
    _hoist_shared_attributes(element)
    if description and is_mark:
        SubElement(element, "title").text = description


def _is_blank(element: Element) -> bool:
    if element.tag == "path":
        return not (element.get("d") and ("fill" in element.attrib or "stroke" in element.attrib))
    return element.tag == "g" and len(element) == 0


def _hoist_shared_attributes(group: Element) -> None:
    if group.tag != "g" or len(group) < 2:
        return
    counts = Counter(item for child in group for item in child.items() if item[0] in _INHERITED)
    for (name, value), count in counts.items():
        if count == len(group):
            group.set(name, value)
            for child in group:
                del child.attrib[name]


# What XML forbids, what UTF-8 cannot hold, and what would reverse the figures that follow it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """Too long a text loses its middle: names that are alike tend to differ at one end."""
    text = " ".join(printable(text).split())
    lines = textwrap.wrap(text, width) or [""]
    if len(lines) <= most_lines:
        return lines
    if most_lines == 1:
        return [f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"]
    return [*lines[: most_lines - 1], f"…{text[1 - width :]}"]


def distinct_labels(names: Sequence[str], width: int, most_lines: int) -> list[list[str]]:
    """Shortens the names, but not so far that two would look the same."""
    labels = [wrapped(name, width, most_lines) for name in names]
    while len(set(map(tuple, labels))) < len(set(names)) and width < max(map(len, names)):
        width += width // 2
        labels = [wrapped(name, width, most_lines) for name in names]
    return labels


def short_host_label(host: Host) -> str:
    about = [host.generation] * (host.generation.replace(" ", "").lower() not in host.name.lower())
    about += ["guest"] * host.simulated
    return f"{host.name} ({', '.join(about)})" if about else host.name


def marked(estimate: Estimate) -> str:
    """Returns the change with its verdict in signs, so that nothing is told by colour alone."""
    template = {"equivalent": "≈ {}", "inconclusive": "{} ?"}.get(estimate.verdict, "{}")
    # Not an asterisk, which readers of statistics take for significance.
    return template.format(phrases.signed(estimate.ratio)) + " †" * bool(estimate.warnings)


def tooltip(subject: str, estimate: Estimate) -> str:
    lines = [f"{subject}, {estimate.config}: {phrases.change(estimate.ratio)}"]
    if interval := phrases.interval(estimate):
        lines.append(f"95% interval: {interval}")
    if isinstance(estimate, Comparison):
        value, baseline = (
            phrases.number(estimate.value),
            phrases.quantity(estimate.baseline_value, estimate.unit),
        )
        lines.append(f"{value} against {baseline}")
    lines += [f"Verdict: {estimate.verdict}", phrases.next_step(estimate), *estimate.warnings[:3]]
    return printable("\n".join(filter(None, lines)))
