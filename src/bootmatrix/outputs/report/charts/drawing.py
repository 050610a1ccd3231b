"""The shapes that charts are made of. Every name reaches the page through `text`, `_tip` or `picture`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from bootmatrix.outputs.report.charts.labels import FONT_SIZE, text_width
from bootmatrix.outputs.report.palette import INK, MUTED, Colour

LINE_HEIGHT = 14
PAGE_WIDTH = 1080
"""A picture is at most this wide, unless its names need more."""
_SMALLEST_SCALE = 0.7
"""A narrow screen shrinks a picture this far, and then scrolls it."""


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    kind: str
    pictures: list[Markup]

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", f"{self.title[:80]} {self.kind}").strip("-").lower() + ".svg"


def picture(width: float, height: float, label: str, shapes: Iterable[str]) -> Markup:
    width, height = math.ceil(width), math.ceil(height)
    return Markup(
        f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}" fill="{INK.light}" '
        f'font-size="{FONT_SIZE}" style="min-width:{width * _SMALLEST_SCALE:.0f}px" role="img" '
        f'aria-label="{escape(label)}">{"".join(shapes)}</svg>'
    )


def key_entry(words: str, *shapes: str) -> Markup:
    """The shapes lie in a box of 24 by 16 pixels."""
    left = 28 * bool(shapes)
    return picture(left + text_width(words), 16, words, [*shapes, text(left, 8, [words], colour=MUTED)])


def sign_entries(margin: str) -> list[Markup]:
    signs = (f"≈ equivalent, within {margin}", "? inconclusive", "† has a warning", "‡ mean lacks a workload")
    return list(map(key_entry, signs))


def runs(count: int, most: int) -> list[range]:
    """Cuts rows or columns into the fewest runs of at most `most`, of about equal length."""
    size = math.ceil(count / math.ceil(count / max(most, 1)))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def text(
    x: float,
    y: float,
    lines: Sequence[str],
    anchor: str = "",
    *,
    colour: Colour = INK,
    bold: bool = False,
    tip: str = "",
) -> str:
    """`y` is the middle of all the lines."""
    style = f' text-anchor="{anchor}"' * bool(anchor) + ' font-weight="bold"' * bold
    style += f' fill="{colour.light}"' * (colour is not INK)
    first = y + FONT_SIZE / 3 - LINE_HEIGHT * (len(lines) - 1) / 2
    drawn = "".join(
        f'<text x="{x:.0f}" y="{first + at * LINE_HEIGHT:.0f}"{style}>{escape(line, quote=False)}</text>'
        for at, line in enumerate(lines)
    )
    return f"<g>{drawn}{_tip(tip)}</g>" if tip else drawn


def box(
    x: float,
    y: float,
    width: float,
    height: float,
    fill: Colour,
    outline: Colour | None = None,
    tip: str = "",
) -> str:
    return shape(f"M{x:.2f},{y:g}h{width:.2f}v{height:g}h{-width:.2f}z", fill, outline, tip)


def line(x: float, y: float, to_x: float, to_y: float, colour: Colour, width: float = 1) -> str:
    return f'<path d="M{x:.1f},{y:g}L{to_x:.1f},{to_y:g}" stroke="{colour.light}" stroke-width="{width}"/>'


def diamond(x: float, y: float, fill: Colour, outline: Colour, tip: str = "") -> str:
    return shape(f"M{x:.1f},{y - 4:g}l4,4l-4,4l-4,-4z", fill, outline, tip)


def arrow(x: float, y: float, direction: int, colour: Colour, tip: str = "") -> str:
    """Stands at the end of an axis for what lies beyond it."""
    return shape(f"M{x:.1f},{y - 4:g}l{7 * direction},4l{-7 * direction},4z", colour, None, tip)


def dot(x: float, y: float, fill: Colour, outline: Colour | None = None, tip: str = "") -> str:
    return f'<circle cx="{x:.1f}" cy="{y:g}" r="2.6"{_paint(fill, outline)}>{_tip(tip)}</circle>'


def cross(x: float, y: float, tip: str = "") -> str:
    return shape(f"M{x - 3:.1f},{y - 3:g}l6,6m0,-6l-6,6", INK, INK, tip)


def shape(path: str, fill: Colour, outline: Colour | None, tip: str) -> str:
    return f'<path d="{path}"{_paint(fill, outline)}>{_tip(tip)}</path>'


def _paint(fill: Colour, outline: Colour | None) -> str:
    return f' fill="{fill.light}"' + (f' stroke="{outline.light}" stroke-width="1.5"' if outline else "")


def _tip(tip: str) -> str:
    return f"<title>{escape(tip, quote=False)}</title>" if tip else ""
