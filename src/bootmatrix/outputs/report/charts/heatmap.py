"""One host's workloads by configs, coloured by the size of the change."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from bootmatrix.analysis.model import AFFECTED, ALL, Estimate
from bootmatrix.outputs import phrases
from bootmatrix.outputs.hosts import HostResults
from bootmatrix.outputs.report.charts.drawing import (
    LINE_HEIGHT,
    PAGE_WIDTH,
    Chart,
    box,
    key_entry,
    picture,
    runs,
    sign_entries,
    text,
)
from bootmatrix.outputs.report.charts.labels import (
    distinct_labels,
    fitted,
    marked,
    short_host_label,
    tooltip,
    widest,
)
from bootmatrix.outputs.report.palette import FASTER_STEPS, INK, INVERSE, MUTED, PAPER, SHADE, SLOWER_STEPS

# The same steps on every host and in every report, so that a colour always means the same.
_STEPS = (0.03, 0.10, 0.30)
_CELL_WIDTH, _GAP = 92, 4
_HEADING_WIDTH, _HEADING_LINES = 112, 6
_LABEL_CHARACTERS = 40
_MOST_ROWS = 30


@dataclass(frozen=True)
class _Row:
    name: str
    is_mean: bool
    cells: Mapping[str, Estimate]


def heat_map(results: HostResults) -> Chart | None:
    """A map that is too large for a page comes in blocks, each with its own headings."""
    workloads = [
        _Row(workload, False, {one.config: one for one in row})
        for (workload, _), row in results.by_metric.items()
        if row[0].primary
    ]
    if not workloads:
        return None
    rows, configs = [*_mean_rows(results), *workloads], results.configs
    labels = distinct_labels([row.name for row in rows], _LABEL_CHARACTERS, 2)
    headings = _headings(configs)
    left = widest(labels, bold=True) + 8
    figures = [[marked(one)] for row in rows for one in row.cells.values()]
    width = max(_CELL_WIDTH, widest(headings, bold=True) + 2 * _GAP, widest(figures) + 2 * _GAP)
    height = 12 + LINE_HEIGHT * max(map(len, labels))
    chart = Chart(short_host_label(results.host), f"Speed against {results.baseline}", "heat map", [])

    def block(of_rows: range, columns: range) -> Markup:
        top, shapes = LINE_HEIGHT * max(len(headings[at]) for at in columns) + _GAP, []
        for place, at in enumerate(columns):
            x, y = left + (place + 0.5) * width, top - _GAP - LINE_HEIGHT * len(headings[at]) / 2
            shapes.append(text(x, y, headings[at], "middle", bold=True, tip=configs[at]))
        for number, at in enumerate(of_rows):
            row, y = rows[at], top + number * height
            shapes.append(text(left - 6, y + height / 2, labels[at], "end", bold=row.is_mean, tip=row.name))
            for place, column in enumerate(columns):
                shapes += _cell(
                    row.name, row.cells.get(configs[column]), left + place * width, y, width, height
                )
        size = (left + width * len(columns), top + height * len(of_rows))
        return picture(*size, f"{chart.title} - {chart.subtitle}", shapes)

    for columns in runs(len(configs), (PAGE_WIDTH - left) // width):
        chart.pictures.extend(block(of_rows, columns) for of_rows in runs(len(rows), _MOST_ROWS))
    return chart


def key(margin: float) -> list[list[Markup]]:
    edges = [f"{step:.0%}" for step in _STEPS]
    ranges = [f"under {edges[0]}", *(f"from {edge}" for edge in edges)]
    steps = [
        [
            key_entry(side),
            *(key_entry(words, box(0, 2, 24, 12, fill)) for words, fill in zip(ranges, fills, strict=True)),
        ]
        for side, fills in (("Slower:", SLOWER_STEPS), ("Faster:", FASTER_STEPS))
    ]
    return [*steps, sign_entries(phrases.percent(margin))]


def _headings(configs: Sequence[str]) -> list[tuple[str, ...]]:
    """Columns widen only if two headings would otherwise look the same."""
    headings = [fitted(config, _HEADING_WIDTH, _HEADING_LINES, bold=True) for config in configs]
    return headings if len(set(headings)) == len(configs) else distinct_labels(configs, 20, _HEADING_LINES)


def _mean_rows(results: HostResults) -> list[_Row]:
    by_index: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for one in results.geomeans:
        by_index[one.index][one.config] = one
    if len({workload for workload, _ in results.by_metric}) < 2:
        return []
    # Where every workload was affected, that row would only repeat the first.
    affected: Sequence[object] = [one.workloads for one in results.geomeans if one.index == AFFECTED]
    if affected == [one.workloads for one in results.overall]:
        by_index.pop(AFFECTED, None)
    names = {ALL: "All workloads", AFFECTED: "Affected (chosen after the fact)"}
    return [_Row(names.get(index, f"Index: {index}"), True, means) for index, means in by_index.items()]


def _cell(name: str, estimate: Estimate | None, x: float, y: float, width: int, height: int) -> Iterator[str]:
    if estimate is None:
        yield text(x + width / 2, y + height / 2, ["no result"], "middle", colour=MUTED)
        return
    step = bisect(_STEPS, abs(estimate.ratio - 1))
    colour = (FASTER_STEPS if estimate.ratio > 1 else SLOWER_STEPS)[step]
    if estimate.verdict == "equivalent":
        fill, outline, ink = SHADE, SHADE, MUTED
    elif estimate.verdict == "inconclusive":
        fill, outline, ink = PAPER, colour, MUTED
    else:
        fill, outline, ink = colour, colour, INVERSE if step == len(_STEPS) else INK
    yield box(x + _GAP / 2, y + _GAP / 2, width - _GAP, height - _GAP, fill, outline, tooltip(name, estimate))
    yield text(x + width / 2, y + height / 2, [marked(estimate)], "middle", colour=ink)
