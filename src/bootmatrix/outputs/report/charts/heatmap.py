"""One host's workloads by configs, coloured by the size of the change."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from bootmatrix.analysis.model import AFFECTED, ALL, Estimate
from bootmatrix.outputs.report.charts.drawing import (
    LINE_HEIGHT,
    Chart,
    Spec,
    distinct_labels,
    draw,
    literal,
    marked,
    printable,
    short_host_label,
    tooltip,
)
from bootmatrix.outputs.report.hosts import HostResults
from bootmatrix.outputs.report.palette import FASTER_STEPS, INK, INVERSE, MUTED, PAPER, SHADE, SLOWER_STEPS

# The same steps on every host and in every report, so that a colour always means the same.
_STEPS = (0.03, 0.10, 0.30)
_CELL_WIDTH = 92
_HEADING_CHARACTERS = 13
_LONGEST_UNBROKEN = 26
_BOLD_CHARACTER_WIDTH = 7.4
_LABEL_CHARACTERS = 72


def heat_map(results: HostResults) -> Chart | None:
    means, workloads = _mean_rows(results), _workload_rows(results)
    if not workloads:
        return None
    rows = [*means, *workloads]
    columns = {config: place for place, config in enumerate(results.configs)}
    labels = distinct_labels([name for name, _ in rows], _LABEL_CHARACTERS, 2)
    headings = _headings(results.configs)
    widest = max(len(line) for lines in headings for line in lines)
    cells = [
        {"row": row, "column": columns[one.config], **_cell(name, one)}
        for row, (name, estimates) in enumerate(rows)
        for one in estimates
    ]
    names = [
        {
            "row": row,
            "text": "\n".join(lines),
            "lines": len(lines),
            "mean": row < len(means),
            "tip": printable(name),
        }
        for row, ((name, _), lines) in enumerate(zip(rows, labels, strict=True))
    ]
    spec = {
        "width": max(_CELL_WIDTH, round(widest * _BOLD_CHARACTER_WIDTH)) * len(columns),
        "height": (12 + LINE_HEIGHT * max(map(len, labels))) * len(rows),
        "layer": [_cells(cells), _row_names(names), _column_names(results.configs, headings)],
    }
    return draw(spec, short_host_label(results.host), f"Speed against {results.baseline}", "heat map")


def legend() -> list[tuple[str, str]]:
    """Returns each step's range and colour, from slowest to fastest."""
    edges = [f"{step:.0%}" for step in _STEPS]
    ranges = [f"under {edges[0]}", *(f"from {edge}" for edge in edges)]
    slower = [(text, colour.light) for text, colour in zip(ranges, SLOWER_STEPS, strict=True)]
    faster = [(text, colour.light) for text, colour in zip(ranges, FASTER_STEPS, strict=True)]
    return [*reversed(slower), *faster]


def _mean_rows(results: HostResults) -> list[tuple[str, Sequence[Estimate]]]:
    by_index = defaultdict(list)
    for one in results.geomeans:
        by_index[one.index].append(one)
    if len({one.workload for one in results.comparisons}) < 2:
        return []
    # Where every workload was affected, that row would only repeat the first.
    if [one.workloads for one in by_index.get(AFFECTED, [])] == [one.workloads for one in results.overall]:
        by_index.pop(AFFECTED, None)
    names = {ALL: "All workloads", AFFECTED: "Affected (chosen after the fact)"}
    return [(names.get(index, f"Index: {index}"), means) for index, means in by_index.items()]


def _workload_rows(results: HostResults) -> list[tuple[str, Sequence[Estimate]]]:
    return [(workload, row) for (workload, _), row in results.by_metric.items() if row[0].primary]


def _cell(name: str, estimate: Estimate) -> Spec:
    step = bisect(_STEPS, abs(estimate.ratio - 1))
    colour = (FASTER_STEPS if estimate.ratio > 1 else SLOWER_STEPS)[step]
    if estimate.verdict == "equivalent":
        fill, outline, ink = SHADE, SHADE, MUTED
    elif estimate.verdict == "inconclusive":
        fill, outline, ink = PAPER, colour, MUTED
    else:
        fill, outline, ink = colour, colour, INVERSE if step == len(_STEPS) else INK
    colours = {"fill": fill.light, "outline": outline.light, "ink": ink.light}
    return {"text": marked(estimate), "tip": tooltip(name, estimate), **colours}


def _band(field: str, padding: float) -> Spec:
    scale = {"type": "band", "paddingInner": padding, "paddingOuter": padding / 2}
    return {"field": field, "type": "ordinal", "axis": None, "scale": scale}


_X, _Y = _band("column", 0.05), _band("row", 0.17)


def _cells(cells: list[Spec]) -> Spec:
    paint = {"fill": literal("fill"), "stroke": literal("outline"), "description": {"field": "tip"}}
    return {
        "data": {"values": cells},
        "encoding": {"x": _X, "y": _Y},
        "layer": [
            {"mark": {"type": "rect", "cornerRadius": 2, "strokeWidth": 2}, "encoding": paint},
            {
                "mark": {"type": "text", "aria": False},
                "encoding": {"text": {"field": "text"}, "color": literal("ink")},
            },
        ],
    }


def _row_names(names: list[Spec]) -> Spec:
    style = {
        "dy": {"expr": f"(1 - datum.lines) * {LINE_HEIGHT / 2}"},
        "fontWeight": {"expr": "datum.mean ? 'bold' : 'normal'"},
    }
    return {
        "data": {"values": names},
        "mark": {"type": "text", "align": "right", "x": -8, **style},
        "encoding": {"y": _Y, "text": {"field": "text"}, "description": {"field": "tip"}},
    }


def _headings(configs: Sequence[str]) -> list[list[str]]:
    """Columns widen before a word such as `retbleed=stuff` is broken."""
    longest_word = max((len(word) for config in configs for word in config.split()), default=0)
    return distinct_labels(configs, max(_HEADING_CHARACTERS, min(longest_word, _LONGEST_UNBROKEN)), 4)


def _column_names(configs: Sequence[str], headings: Sequence[Sequence[str]]) -> Spec:
    values = [
        {"column": column, "text": "\n".join(lines), "lines": len(lines), "tip": printable(config)}
        for column, (config, lines) in enumerate(zip(configs, headings, strict=True))
    ]
    rise = {"expr": f"-datum.lines * {LINE_HEIGHT}"}
    return {
        "data": {"values": values},
        "mark": {"type": "text", "fontWeight": "bold", "y": 4, "dy": rise},
        "encoding": {"x": _X, "text": {"field": "text"}, "description": {"field": "tip"}},
    }
