"""From a Vega-Lite specification to SVG that can stand in the page or alone in a file."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring
from markupsafe import Markup

from bootmatrix.outputs.report.palette import INK, MUTED, PAPER, RULE
from bootmatrix.outputs.report.text import wrapped
from bootmatrix.outputs.vega import RENDERER

Spec = dict[str, Any]

LINE_HEIGHT = 14
CHARACTER_WIDTH = 6.6
"""A little above the average at the charts' font size."""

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
    """A note in its place, if it could not be drawn."""
    file_name: str
    """The name to save it under. Empty if it could not be drawn."""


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
    """An encoding whose field holds the colour or size itself."""
    return {"field": field, "type": "nominal", "scale": None}


def _tidy(element: Element) -> None:
    """Turn descriptions into tooltips, and drop what only makes the file larger."""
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
