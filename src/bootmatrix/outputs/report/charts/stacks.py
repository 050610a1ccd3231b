"""What each mitigation costs, as one stacked bar a host, in order of CPU generation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from bootmatrix.analysis.model import ALL, Cost, Split
from bootmatrix.analysis.notices import listed
from bootmatrix.outputs import cost_phrases
from bootmatrix.outputs.report.charts.drawing import (
    CHARACTER_WIDTH,
    Chart,
    Spec,
    distinct_labels,
    draw,
    layer,
    printable,
    short_host_label,
    wrapped,
)
from bootmatrix.outputs.report.palette import FACTORS, INK, MUTED, PAPER, REMAINDER

_WIDTH = 680
_ROW, _BAR = 50, 24
_LIFT = 6
"""The bar is lifted by this many pixels, to leave room for the total's mark below it."""
_REMAINDER = "remainder"


@dataclass(frozen=True)
class Stacks:
    title: str
    chart: Chart


def stacked_bars(splits: Sequence[Split]) -> list[Stacks]:
    """Returns the chart of the mean of all workloads, then of the other indices, then of each workload."""
    factors = dict.fromkeys(one.factor for split in splits for one in split.costs if one.kind == "part")
    colours = {factor: colour.light for factor, colour in zip(factors, cycle(FACTORS))}
    subjects: dict[str, list[Split]] = {}
    for split in sorted(splits, key=lambda split: (split.index != ALL, not split.index)):
        subjects.setdefault(_title(split), []).append(split)
    return [Stacks(title, _chart(title, rows, colours)) for title, rows in subjects.items()]


def _title(split: Split) -> str:
    if not split.index:
        return cost_phrases.subject(split)
    return "Mean of all workloads" if split.index == ALL else f"Mean of the index {split.index}"


def _chart(title: str, splits: Sequence[Split], colours: Mapping[str, str]) -> Chart:
    least, most = _domain(splits)
    is_repeated = len({split.host.name for split in splits}) < len(splits)
    names = [short_host_label(split.host) + f", {split.baseline}" * is_repeated for split in splits]
    values = [
        {"row": row, **mark}
        for row, (split, label) in enumerate(zip(splits, distinct_labels(names, 30, 2), strict=True))
        for mark in _marks(split, "\n".join(label), _WIDTH / (most - least))
    ]
    used = {mark.get("factor") for mark in values}
    legend = {name: colour for name, colour in colours.items() if name in used} | {
        _REMAINDER: REMAINDER.light
    }
    spec = {
        "data": {"values": values},
        "width": _WIDTH,
        "height": len(splits) * _ROW,
        "layer": _layers(len(splits), (least, most), legend),
    }
    unlike = ". The hosts' workloads differ" * (len({frozenset(split.workloads) for split in splits}) > 1)
    subtitle = f"Share of the time under {splits[0].baseline}. ◆ is the total, with its 95% interval{unlike}"
    return draw(spec, title, subtitle, "by mitigation")


def _domain(splits: Sequence[Split]) -> tuple[float, float]:
    ends = [0, 0.01, *(end for split in splits for _, _, end in _segments(split))]
    for total in (split.total for split in splits):
        # An interval from two boots can be absurdly wide, and is then cut off at the edge.
        ends += [total.cost or 0, max(-1, total.low or 0), min(1, total.high or 0)]
    return min(ends), max(ends)


def _segments(split: Split) -> Iterator[tuple[Cost, float, float]]:
    """What is below zero stacks to the left."""
    reached = {True: 0.0, False: 0.0}
    for one in split.stacked:
        if one.cost is not None:
            start = reached[one.cost < 0]
            reached[one.cost < 0] += one.cost
            yield one, start, start + one.cost


def _marks(split: Split, name: str, pixels: float) -> Iterator[Spec]:
    total = split.total
    lines = [f"total {cost_phrases.figure(total)}"]
    if absent := [one.factor for one in split.stacked if one.missing and one.kind == "part"]:
        lines += wrapped(f"missing: {listed(absent)}", 26, 2)
    if idle := [one.factor for one in split.costs if one.kind == "part" and not one.exercised]:
        lines += wrapped(f"not exercised: {listed(idle)}", 26, 4 - len(lines))
    yield {"kind": "row", "text": name, "note": "\n".join(lines), "at": 0}
    for one, start, end in _segments(split):
        label, size = cost_phrases.label(one), cost_phrases.size(one)
        yield {"kind": "bar", "factor": label, "at": start, "to": end, "tip": _tip(one)}
        room = abs(end - start) * pixels / CHARACTER_WIDTH
        fitting = (text for text in (f"{label} {size}", label, size) if len(text) < room)
        yield {"kind": "label", "at": (start + end) / 2, "text": printable(next(fitting, ""))}
    if total.low is not None:
        yield {"kind": "interval", "at": total.low, "to": total.high}
    if total.cost is not None:
        yield {"kind": "total", "at": total.cost, "tip": _tip(total)}


def _tip(cost: Cost) -> str:
    interval = cost_phrases.interval(cost)
    lines = [
        f"{cost_phrases.label(cost)}: {cost_phrases.size(cost)}",
        interval and f"95% interval: {interval}",
    ]
    return printable("\n".join(filter(None, [*lines, *cost.notes, *cost.warnings[:3]])))


def _layers(rows: int, domain: tuple[float, float], colours: Mapping[str, str]) -> list[Spec]:
    scale = {"domain": list(domain), "nice": False, "padding": 8, "clamp": True}
    axis = {"title": None, "format": ".1~%", "tickCount": 8}
    x = {"field": "at", "type": "quantitative", "scale": scale, "axis": axis}
    y = {"field": "row", "type": "ordinal", "axis": None, "scale": {"type": "band", "domain": [*range(rows)]}}
    fill = {
        "field": "factor",
        "type": "nominal",
        "scale": {"domain": list(colours), "range": list(colours.values())},
        "legend": {"symbolType": "square", "symbolSize": 160, "symbolStrokeWidth": 0, "columns": 6},
    }
    to, tip, text = {"field": "to"}, {"field": "tip"}, {"field": "text"}
    bar = {"type": "bar", "height": _BAR, "yOffset": -_LIFT, "stroke": PAPER.light, "strokeWidth": 1}
    beside = {"type": "text", "yOffset": -_LIFT}
    below = {"yOffset": _BAR / 2 + 1, "color": INK.light, "opacity": 1}
    diamond = {"type": "point", "shape": "diamond", "filled": True, "size": 70}
    return [
        layer("bar", bar, x=x, x2=to, y=y, fill=fill, description=tip),
        layer("row", {"type": "rule", "stroke": MUTED.light}, x=x),
        layer("label", beside | {"fontSize": 11}, x=x, y=y, text=text),
        layer("row", beside | {"align": "right", "x": -6}, y=y, text=text),
        layer("row", beside | {"align": "left", "x": _WIDTH + 6}, y=y, text={"field": "note"}),
        layer("interval", below | {"type": "rule", "strokeWidth": 2}, x=x, x2=to, y=y),
        layer("total", below | diamond, x=x, y=y, description=tip),
    ]
