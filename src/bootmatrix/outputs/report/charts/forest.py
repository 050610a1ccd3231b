"""Forest plots, whose rows show an estimate, its interval and its boots, on a logarithmic axis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high, median_low
from typing import NamedTuple

from markupsafe import Markup

from bootmatrix.analysis.model import Estimate
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.charts import axis, drawing
from bootmatrix.outputs.report.charts.axis import Axis
from bootmatrix.outputs.report.charts.drawing import LINE_HEIGHT, PAGE_WIDTH, key_entry, text
from bootmatrix.outputs.report.charts.labels import distinct_labels, fitted, marked, tooltip, widest
from bootmatrix.outputs.report.palette import DOT, FASTER, INK, MUTED, PAPER, RULE, SHADE, SLOWER

_NARROWEST_PLOT, _WIDEST_PLOT = 170, 300
_GAP = 24
"""The style sheet leaves this much between pictures."""
_LABEL_CHARACTERS = 34
_MOST_ROWS = 40
_COLOURS = {"faster": FASTER, "slower": SLOWER}
_USUAL_SPREADS = 5
"""An estimate whose interval is wider than this many usual ones has no say in the axis."""


class Dot(NamedTuple):
    ratio: float
    tip: str
    is_outlier: bool
    is_disturbed: bool


@dataclass(frozen=True)
class Row:
    label: str
    estimate: Estimate | None = None
    dots: Sequence[Dot] = ()
    remark: str = ""
    """The remark is shown in place of a figure where there is no estimate."""

    @property
    def figure(self) -> str:
        return marked(self.estimate) if self.estimate else self.remark

    @property
    def ends(self) -> list[float]:
        one = self.estimate
        return [_log(one.low), _log(one.high)] if one and one.low is not None and one.high is not None else []


@dataclass(frozen=True)
class Panel:
    title: str
    subtitle: str
    rows: Sequence[Row]
    """Every panel of a chart has the same labels in the same order."""


def forest(panels: Sequence[Panel], margin: float, shared_scale: bool) -> Iterator[Markup]:
    labels = distinct_labels([row.label for row in panels[0].rows], _LABEL_CHARACTERS, 1)
    left, right = widest(labels) + 6, widest([[row.figure] for panel in panels for row in panel.rows]) + 6
    columns = max(1, min(len(panels), PAGE_WIDTH // (left + _NARROWEST_PLOT + right + _GAP)))
    width = max(_NARROWEST_PLOT, min(_WIDEST_PLOT, PAGE_WIDTH // columns - left - right - _GAP))
    band = math.log1p(margin)
    shared = (
        _axis([row for panel in panels for row in panel.rows], band, left, width) if shared_scale else None
    )
    scales = [shared or _axis(panel.rows, band, left, width) for panel in panels]
    for run in drawing.runs(len(labels), _MOST_ROWS):
        for panel, scale in zip(panels, scales, strict=True):
            yield _picture(panel, [(labels[at], panel.rows[at]) for at in run], scale, band, right)


def key(margin: float, has_dots: bool) -> list[list[Markup]]:
    bar = drawing.line(0, 8, 24, 8, INK, 2.5)
    marks = [
        key_entry("estimate and interval", bar, drawing.diamond(12, 8, INK, INK)),
        key_entry("inconclusive", bar, drawing.diamond(12, 8, PAPER, INK)),
        key_entry("beyond the axis", drawing.line(0, 8, 16, 8, INK, 2.5), drawing.arrow(16, 8, 1, INK)),
        key_entry(f"within {phrases.percent(margin)}", drawing.box(0, 2, 24, 12, SHADE)),
    ]
    dots = [
        key_entry("a boot", drawing.dot(18, 8, DOT)),
        key_entry("a disturbed boot", drawing.dot(18, 8, PAPER, INK)),
        key_entry("an outlier", drawing.cross(18, 8)),
    ]
    signs = [key_entry("Right is faster."), *drawing.sign_entries(phrases.percent(margin))]
    return [marks + dots * has_dots, signs]


def _log(ratio: float) -> float:
    return math.log(min(max(ratio, 1e-300), 1e300))


def _axis(rows: Sequence[Row], band: float, left: int, width: int) -> Axis:
    """The axis must hold each row's middle boot and each estimate that means something."""
    dots = [[_log(dot.ratio) for dot in row.dots] for row in rows]
    ends = [row.ends for row in rows]
    spreads = [max(each) - min(each) for each in (dots if any(dots) else ends) if len(each) > 1]
    usual = median_low(spreads or [0])
    floor = max(band, usual, 0.001)
    needed, wanted = [-floor, floor], [value for each in (*dots, *ends) for value in each]
    for row, logs, interval in zip(rows, dots, ends, strict=True):
        needed += [min(median_low(logs), median_high(logs), key=abs)] if logs else []
        if one := row.estimate:
            is_vague = interval and interval[1] - interval[0] > _USUAL_SPREADS * usual
            (wanted if is_vague and one.verdict == "inconclusive" else needed).append(_log(one.ratio))
    return Axis.around(needed, wanted, left, width)


def _ticks(scale: Axis) -> Iterator[tuple[float, str]]:
    span = scale.most - scale.least
    if span < math.log(4):
        ends = math.expm1(scale.least), math.expm1(scale.most)
        ratios = [1 + each for each in axis.round_values(*ends, round(scale.width / 45))]
    else:
        powers = range(math.floor(scale.least / math.log(10)), math.ceil(scale.most / math.log(10)) + 1)
        ratios = [factor * 10.0**power for power in powers for factor in ((1, 2, 5) if span < 6 else (1,))]
    return ((math.log(ratio), phrases.signed(ratio)) for ratio in ratios)


def _picture(
    panel: Panel, rows: Sequence[tuple[Sequence[str], Row]], scale: Axis, band: float, right: int
) -> Markup:
    edge = scale.left + scale.width
    title = fitted(panel.title, edge + right, 5, bold=True)
    subtitle = fitted(panel.subtitle, edge + right, 2) if panel.subtitle else ()
    top = LINE_HEIGHT * (len(title) + len(subtitle)) + 4
    has_dots = any(row.dots for row in panel.rows)
    height, lift = (24, 4) if has_dots else (20, 0)
    bottom = top + height * len(rows)
    shapes = [
        text(0, LINE_HEIGHT * len(title) / 2, title, bold=True, tip=panel.title * (title != (panel.title,))),
        text(0, LINE_HEIGHT * (len(title) + len(subtitle) / 2), subtitle, colour=MUTED),
        drawing.box(scale.x(-band), top, scale.x(band) - scale.x(-band), bottom - top, SHADE),
        *scale.grid(_ticks(scale), top, bottom),
    ]
    for at, (label, row) in enumerate(rows):
        y, one = top + (at + 0.5) * height, row.estimate
        colour = _COLOURS.get(one.verdict, INK) if one else MUTED
        shapes += [] if has_dots else [drawing.line(scale.left, y, edge, y, RULE, 0.5)]
        shapes.append(text(scale.left - 4, y, label, "end", tip=row.label * (label[0] != row.label)))
        shapes.append(text(edge + 4, y, [row.figure], colour=colour))
        shapes += (_dot(dot, scale, y + lift + 1) for dot in row.dots)
        if ends := row.ends:
            shapes += scale.interval(ends[0], ends[1], y - lift, colour)
        if one:
            value, tip = _log(one.ratio), tooltip(panel.title, one)
            if direction := scale.beyond(value):
                shapes.append(drawing.arrow(scale.x(value), y - lift, direction, colour, tip))
            else:
                fill = PAPER if one.verdict == "inconclusive" else colour
                shapes.append(drawing.diamond(scale.x(value), y - lift, fill, colour, tip))
    return drawing.picture(
        edge + right, bottom + axis.HEIGHT, f"{panel.title} {panel.subtitle}".rstrip(), shapes
    )


def _dot(dot: Dot, scale: Axis, y: float) -> str:
    value = _log(dot.ratio)
    x = scale.x(value)
    if direction := scale.beyond(value):
        return drawing.arrow(x, y, direction, DOT, dot.tip)
    if dot.is_outlier:
        return drawing.cross(x, y, dot.tip)
    return (
        drawing.dot(x, y, PAPER, INK, dot.tip) if dot.is_disturbed else drawing.dot(x, y, DOT, None, dot.tip)
    )
