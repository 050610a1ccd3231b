"""What each mitigation costs, as one stacked bar a host, in order of CPU generation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

from markupsafe import Markup

from bootmatrix.analysis.model import ALL, Cost, Split
from bootmatrix.analysis.notices import listed
from bootmatrix.outputs import cost_phrases, phrases
from bootmatrix.outputs.report.charts import axis, drawing
from bootmatrix.outputs.report.charts.axis import Axis
from bootmatrix.outputs.report.charts.drawing import Chart, key_entry, text
from bootmatrix.outputs.report.charts.labels import (
    distinct_labels,
    printable,
    short_host_label,
    text_width,
    widest,
    wrapped,
)
from bootmatrix.outputs.report.palette import FACTORS, INK, PAPER, REMAINDER, Colour

_WIDTH = 680
_ROW, _BAR = 58, 24
_MOST_ROWS = 16


def stacked_bars(splits: Sequence[Split]) -> list[Chart]:
    """Returns the chart of the mean of all workloads, then of the other indices, then of each workload."""
    colours = _colours(splits)
    subjects: dict[str, list[Split]] = {}
    for split in sorted(splits, key=lambda split: (split.index != ALL, not split.index)):
        subjects.setdefault(_title(split), []).append(split)
    return [_chart(title, rows, colours) for title, rows in subjects.items()]


def key(splits: Sequence[Split]) -> list[list[Markup]]:
    fills = [
        key_entry(printable(name), drawing.box(0, 2, 24, 12, fill)) for name, fill in _colours(splits).items()
    ]
    total = drawing.line(0, 8, 24, 8, INK, 2.5), drawing.diamond(12, 8, INK, INK)
    whole = key_entry(f"the total and its {cost_phrases.interval_name(splits)}", *total)
    return [fills, [whole, key_entry("† has a warning")]]


def _colours(splits: Sequence[Split]) -> dict[str, Colour]:
    factors = dict.fromkeys(one.factor for split in splits for one in split.stacked if one.kind == "part")
    return dict(zip(factors, cycle(FACTORS))) | {"remainder": REMAINDER}


def _title(split: Split) -> str:
    if not split.index:
        return cost_phrases.subject(split)
    return "Mean of all workloads" if split.index == ALL else f"Mean of the index {split.index}"


def _chart(title: str, splits: Sequence[Split], colours: Mapping[str, Colour]) -> Chart:
    is_repeated = len({split.host.name for split in splits}) < len(splits)
    names = [short_host_label(split.host) + f", {split.baseline}" * is_repeated for split in splits]
    labels, notes = distinct_labels(names, 30, 2), list(map(_note, splits))
    needed = [0, 0.01, *(end for split in splits for _, _, end in _segments(split))]
    needed += [split.total.cost or 0 for split in splits]
    ends = (end or 0 for split in splits for end in (split.total.low, split.total.high))
    scale = Axis.around(needed, ends, widest(labels) + 6, _WIDTH)
    ticks = [(value, phrases.percent(value)) for value in axis.round_values(scale.least, scale.most, 8)]
    unlike = ". The hosts' workloads differ" * (len({frozenset(split.workloads) for split in splits}) > 1)
    chart = Chart(title, f"Share of the time under {splits[0].baseline}{unlike}", "by mitigation", [])
    edge = scale.left + _WIDTH + 4
    for run in drawing.runs(len(splits), _MOST_ROWS):
        shapes = list(scale.grid(ticks, 0, _ROW * len(run)))
        for place, at in enumerate(run):
            y = (place + 0.5) * _ROW
            shapes += [text(scale.left - 4, y, labels[at], "end"), text(edge, y, notes[at])]
            shapes += _marks(splits[at], scale, y, colours)
        size = (edge + widest(notes), _ROW * len(run) + axis.HEIGHT)
        chart.pictures.append(drawing.picture(*size, f"{title} - {chart.subtitle}", shapes))
    return chart


def _segments(split: Split) -> Iterator[tuple[Cost, float, float]]:
    """What is below zero stacks to the left."""
    reached = {True: 0.0, False: 0.0}
    for one in split.stacked:
        if one.cost is not None:
            start = reached[one.cost < 0]
            reached[one.cost < 0] += one.cost
            yield one, start, start + one.cost


def _note(split: Split) -> list[str]:
    lines = [f"total {cost_phrases.figure(split.total)}"]
    if absent := [one.factor for one in split.stacked if one.missing and one.kind == "part"]:
        lines += wrapped(f"missing: {listed(absent)}", 26, 2)
    if idle := [one.factor for one in split.costs if one.kind == "part" and not one.exercised]:
        lines += wrapped(f"not exercised: {listed(idle)}", 26, 4 - len(lines))
    return lines


def _marks(split: Split, scale: Axis, y: float, colours: Mapping[str, Colour]) -> Iterator[str]:
    for one, start, end in _segments(split):
        name, size = cost_phrases.label(one), cost_phrases.size(one)
        left, right = sorted((scale.x(start), scale.x(end)))
        yield drawing.box(left, y - _BAR / 2, right - left, _BAR, colours[name], PAPER, _tip(one))
        choices = map(printable, (f"{name} {size}", name, size))
        fitting = [words for words in choices if text_width(words) + 2 < right - left]
        yield text((left + right) / 2, y, fitting[:1], "middle")
    total, below = split.total, y + _BAR / 2 + 7
    if total.low is not None and total.high is not None:
        yield from scale.interval(total.low, total.high, below, INK)
    if total.cost is not None:
        yield drawing.diamond(scale.x(total.cost), below, INK, INK, _tip(total))


def _tip(cost: Cost) -> str:
    interval = cost_phrases.interval(cost)
    lines = [
        f"{cost_phrases.label(cost)}: {cost_phrases.size(cost)}",
        interval and f"{phrases.interval_name([cost])}: {interval}",
    ]
    return "\n".join(filter(None, [*lines, *cost.notes, *cost.warnings[:3]]))
