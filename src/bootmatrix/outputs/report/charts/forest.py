"""Forest plots, whose rows show an estimate, its interval and its boots: of one host, or across hosts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bootmatrix.analysis.model import AFFECTED, ALL, Analysis, Comparison, Estimate
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.charts.drawing import (
    CHARACTER_WIDTH,
    LINE_HEIGHT,
    Chart,
    Spec,
    distinct_labels,
    draw,
    layer,
    literal,
    marked,
    printable,
    short_host_label,
    tooltip,
    wrapped,
)
from bootmatrix.outputs.report.hosts import HostResults
from bootmatrix.outputs.report.palette import DOT, FASTER, INK, MUTED, PAPER, RULE, SHADE, SLOWER

_PAGE_WIDTH = 1080
_NARROWEST_PLOT, _WIDEST_PLOT = 170, 520
_FIGURE_WIDTH = 66
_GAP = 36
_LABEL_CHARACTERS = 34
_COLOURS = {"faster": FASTER, "slower": SLOWER}
# A wrapped facet draws its labels even with `labels: false`.
_NO_HEADER = {"title": None, "labelExpr": "''", "labelPadding": 0}
_TICK_LABEL = (
    "datum.value <= 0 ? '' : "
    "datum.value >= 2 ? format(datum.value, '.3~g') + '\u00d7' : "
    "abs(datum.value - 1) < 1e-9 ? '0%' : replace(format(datum.value - 1, '+.1~%'), '\u2212', '-')"
)


@dataclass(frozen=True)
class Dot:
    ratio: float
    tip: str
    outlier: bool


@dataclass(frozen=True)
class Row:
    label: str
    estimate: Estimate | None = None
    dots: Sequence[Dot] = field(default_factory=list)
    remark: str = ""
    """The remark is shown in place of a figure where there is no estimate."""


@dataclass(frozen=True)
class Panel:
    title: str
    subtitle: str
    rows: Sequence[Row]
    """Every panel of a grid has the same labels in the same order."""


def forest(panels: Sequence[Panel], margin: float, shared_scale: bool) -> Spec:
    names = [row.label for row in panels[0].rows]
    labels = [lines[0] for lines in distinct_labels(names, _LABEL_CHARACTERS, 1)]
    beside = max(map(len, labels)) * CHARACTER_WIDTH + _FIGURE_WIDTH + _GAP
    columns = max(1, min(len(panels), int(_PAGE_WIDTH // (beside + _NARROWEST_PLOT))))
    width = min(_WIDEST_PLOT, int(_PAGE_WIDTH / columns - beside))
    characters = int((width + _FIGURE_WIDTH) / CHARACTER_WIDTH)
    has_dots = any(row.dots for panel in panels for row in panel.rows)
    values = [
        {"panel": place, **mark}
        for place, panel in enumerate(panels)
        for mark in (_frame(panel, margin, characters), *_marks(panel, labels))
    ]
    return {
        "data": {"values": values},
        "facet": {"field": "panel", "type": "ordinal", "header": _NO_HEADER},
        "columns": columns,
        "spacing": {"row": 20, "column": _GAP},
        "resolve": {
            "scale": {"x": "shared" if shared_scale else "independent"},
            "axis": {"x": "independent"},
        },
        "spec": {
            "width": width,
            "height": len(labels) * (24 if has_dots else 20),
            "layer": _layers(width, len(labels), lift=4 if has_dots else 0),
        },
    }


def _frame(panel: Panel, margin: float, characters: int) -> Spec:
    title = wrapped(panel.title, characters, 5)
    subtitle = wrapped(panel.subtitle, characters + 6, 1)[0]
    return {
        "kind": "frame",
        "ratio": 1 / (1 + margin),
        "high": 1 + margin,
        "one": 1,
        "text": "\n".join(title),
        "lines": len(title) + bool(subtitle),
        "note": subtitle,
        "tip": printable(panel.title),
    }


def _marks(panel: Panel, labels: Sequence[str]) -> Iterator[Spec]:
    for place, (row, label) in enumerate(zip(panel.rows, labels, strict=True)):
        one = row.estimate
        colour = _COLOURS.get(one.verdict, INK).light if one else MUTED.light
        figure = marked(one) if one else row.remark
        yield {"kind": "row", "row": place, "text": label, "note": figure, "colour": colour}
        for dot in row.dots:
            kind = "outlier" if dot.outlier else "dot"
            yield {"kind": kind, "row": place, "ratio": dot.ratio, "tip": printable(dot.tip)}
        if one is None:
            continue
        if one.low is not None:
            yield {"kind": "interval", "row": place, "ratio": one.low, "high": one.high, "colour": colour}
        fill = PAPER.light if one.verdict == "inconclusive" else colour
        about = {"colour": colour, "fill": fill, "tip": tooltip(panel.title, one)}
        yield {"kind": "estimate", "row": place, "ratio": one.ratio, **about}


def _layers(width: int, rows: int, lift: int) -> list[Spec]:
    """`lift` parts the estimate from the dots below it, so that neither hides the other."""
    axis = {
        "title": None,
        "tickCount": max(3, width // 75),
        "labelExpr": _TICK_LABEL,
        "labelOverlap": "greedy",
    }
    scale = {"zero": False, "nice": False, "padding": 10}
    x = {"field": "ratio", "type": "quantitative", "scale": scale, "axis": axis | {"labelSeparation": 6}}
    y = {"field": "row", "type": "ordinal", "axis": None, "scale": {"type": "band", "domain": [*range(rows)]}}
    high, tip = {"field": "high"}, {"field": "tip"}
    text, note = {"field": "text"}, {"field": "note"}
    colour = literal("colour")
    heading = {"type": "text", "align": "left", "x": 0, "y": 0}
    dot = {"type": "point", "opacity": 1, "yOffset": lift + 1}
    return [
        layer("frame", {"type": "rect", "fill": SHADE.light}, x=x, x2=high),
        *([] if lift else [layer("row", {"type": "rule", "stroke": RULE.light, "strokeDash": [1, 3]}, y=y)]),
        layer("frame", {"type": "rule", "stroke": MUTED.light}, x=x | {"field": "one"}),
        layer(
            "frame",
            heading | {"fontWeight": "bold", "dy": {"expr": f"3 - datum.lines * {LINE_HEIGHT}"}},
            text=text,
            description=tip,
        ),
        layer("frame", heading | {"dy": -10, "fontSize": 11, "color": MUTED.light}, text=note),
        layer("row", {"type": "text", "align": "right", "x": -6}, y=y, text=text),
        layer("row", {"type": "text", "align": "left", "x": width + 6}, y=y, text=note, color=colour),
        layer(
            "dot",
            dot | {"filled": True, "size": 26, "fill": DOT.light, "fillOpacity": 0.7},
            x=x,
            y=y,
            description=tip,
        ),
        layer(
            "outlier",
            dot | {"filled": True, "shape": "cross", "angle": 45, "size": 70, "fill": INK.light},
            x=x,
            y=y,
            description=tip,
        ),
        layer(
            "interval",
            {"type": "rule", "strokeWidth": 2.5, "yOffset": -lift},
            x=x,
            x2=high,
            y=y,
            color=colour,
        ),
        layer(
            "estimate",
            {
                "type": "point",
                "shape": "diamond",
                "size": 56,
                "opacity": 1,
                "strokeWidth": 1.5,
                "yOffset": -lift,
            },
            x=x,
            y=y,
            stroke=colour,
            fill=literal("fill"),
            description=tip,
        ),
    ]


_Dots = dict[tuple[str, str, str], list[Dot]]


def interval_plots(results: HostResults, primary: bool) -> Chart | None:
    metrics = [row for row in results.by_metric.values() if row[0].primary == primary]
    if not metrics:
        return None
    dots, configs = _dots(results, primary), results.configs
    panels = [_panel(row, configs, dots) for row in metrics]
    return draw(
        forest(panels, results.margin, shared_scale=False),
        short_host_label(results.host),
        f"Speed against {results.baseline}, with 95% intervals",
        "intervals" if primary else "other metrics",
    )


def _dots(results: HostResults, primary: bool) -> _Dots:
    dots = defaultdict(list)
    for boot in results.boots.filter(primary=primary).drop_nulls("ratio").iter_rows(named=True):
        tip = f"round {boot['round']}: {phrases.quantity(boot['value'], boot['unit'])}"
        dot = Dot(boot["ratio"], tip + ", an outlier" * bool(boot["outlier"]), bool(boot["outlier"]))
        dots[boot["workload"], boot["metric"], boot["config"]].append(dot)
    return dots


def _panel(comparisons: Sequence[Comparison], configs: Sequence[str], dots: _Dots) -> Panel:
    first = comparisons[0]
    estimates = {one.config: one for one in comparisons}
    rows = [Row(first.baseline, None, dots[first.workload, first.metric, first.baseline], "baseline")]
    rows += [
        Row(config, estimates.get(config), dots[first.workload, first.metric, config], "no result")
        for config in configs
    ]
    unit = f" ({first.unit})" if first.unit and first.unit != first.metric else ""
    return Panel(first.workload, first.metric + unit, rows)


@dataclass(frozen=True)
class AcrossMachines:
    index: str
    chart: Chart


def across_machines(analysis: Analysis) -> list[AcrossMachines]:
    """The affected workloads are other ones on each host, so that index is not set side by side."""
    if len({one.host for one in analysis.geomeans}) < 2:
        return []
    indices = dict.fromkeys(one.index for one in analysis.geomeans if one.index != AFFECTED)
    return [AcrossMachines(index, _chart(analysis, index)) for index in indices]


def _chart(analysis: Analysis, index: str) -> Chart:
    means = {(one.config, one.host): one for one in analysis.geomeans if one.index == index}
    panels = []
    for config in analysis.configs:
        rows = [
            Row(short_host_label(host), means.get((config, host.name)), remark="no result")
            for host in analysis.hosts
        ]
        workloads = {frozenset(row_mean.workloads) for (name, _), row_mean in means.items() if name == config}
        if workloads:
            panels.append(Panel(config, "The hosts' workloads differ" * (len(workloads) > 1), rows))
    return draw(
        forest(panels, analysis.margin, shared_scale=True),
        "All workloads" if index == ALL else f"Index: {index}",
        f"Geometric mean of speed against {analysis.baseline}, with 95% intervals",
        "across machines",
    )
