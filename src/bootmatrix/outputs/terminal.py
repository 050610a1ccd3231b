"""A comparison as tables for a terminal."""

from collections.abc import Iterator, Sequence

from bootmatrix.analysis.model import AFFECTED, CONTROL, Analysis, Comparison, Failure, Geomean, Split
from bootmatrix.outputs import cost_phrases, phrases, units
from bootmatrix.outputs.headline import BEST, WORST
from bootmatrix.outputs.screen import Column, Row, Screen
from bootmatrix.outputs.sections import (
    SHARE_MARKS,
    Block,
    Machine,
    Sections,
    Shares,
    how_to_unfold,
    legend,
    remarks,
    sections,
    title,
)
from bootmatrix.outputs.spans import plain

_RESULT = (Column(right=True), Column(gap=1), Column())
_VALUES = (Column(right=True, gap=1), Column(right=True), Column(gap=1))
_COSTS = (*_RESULT, Column(right=True))
_LONGEST_HEADING, _LONGEST_UNIT = 9, 6
_LABEL_WIDTH = 13
# Cyan and red stay apart for the colour-blind, as green and red do not.
VERDICT_STYLES = {"faster": "bold cyan", "slower": "bold red", "equivalent": "", "inconclusive": "dim"}
_CELL_STYLES = {verdict: ("", "", "", style, style, "dim") for verdict, style in VERDICT_STYLES.items()}


def render(analysis: Analysis, width: int, colour: bool, all_metrics: bool = False) -> str:
    """Returns the results and warnings, in lines of at most `width` columns, with no newline at the end."""
    screen, parts = Screen(width, colour), sections(analysis, all_metrics)
    screen.paragraph(title(analysis), "bold")
    for remark in remarks(analysis):
        screen.paragraph(remark)
    _warn(screen, parts.opening_warnings)
    _headlines(screen, parts)
    _failures(screen, parts.failures)
    for section in parts.hosts:
        _heading(screen, phrases.host_label(section.host))
        for number, block in enumerate(section.blocks):
            if number:
                screen.blank()
            screen.paragraph(block.heading, "bold")
            _warn(screen, block.warnings)
            rows = [_header(block), *_metric_rows(block.comparisons), *_mean_rows(block.geomeans)]
            screen.table((*_VALUES, *_RESULT), rows)
        for shares in section.shares:
            _shares(screen, shares)
    if parts.machines:
        _heading(screen, "Across machines: geometric mean of all workloads")
        screen.table((Column(), *_RESULT, Column()), list(_machine_rows(parts.machines, analysis.baseline)))
    if analysis.splits:
        _heading(screen, cost_phrases.TITLE)
        _splits(screen, analysis.splits)
    if parts.closing_warnings:
        _heading(screen, "Warnings")
        _warn(screen, parts.closing_warnings)
    if parts.hosts:
        screen.blank()
        screen.paragraph(how_to_unfold(parts.folded))
        screen.paragraph(
            legend(analysis) + f" In shares: {SHARE_MARKS}." * bool(analysis.pair_comparisons), "dim"
        )
    return str(screen)


def _headlines(screen: Screen, parts: Sections) -> None:
    for heading, lines in parts.headlines:
        screen.blank()
        screen.paragraph(heading, "bold")
        for at, line in enumerate(lines):
            verdicts = {span.kind for span in line.text} & {"faster", "slower"}
            style = VERDICT_STYLES[verdicts.pop()] if line.label in (WORST, BEST) and verdicts else ""
            # On a narrow screen, a column of labels would leave no room for the text.
            is_repeated = at > 0 and lines[at - 1].label == line.label
            lead, text = ("" if is_repeated else line.label).ljust(_LABEL_WIDTH), plain(line.text)
            if screen.width < 4 * _LABEL_WIDTH:
                lead, text = "", f"{line.label}: {text}"
            screen.paragraph(text, "red" if line.is_alarm else style, 2, lead)
    screen.paragraph(parts.headline_key, "dim")


def _failures(screen: Screen, failures: Sequence[Failure]) -> None:
    if failures:
        _heading(screen, "More failures")
    for failure in failures:
        screen.paragraph(f"{failure.host}: {failure}", "red", bullet="! ")


def _heading(screen: Screen, text: str) -> None:
    screen.blank()
    screen.paragraph(text, "bold")
    screen.rule()


def _warn(screen: Screen, warnings: list[str]) -> None:
    for warning in warnings:
        screen.paragraph(warning, "yellow", bullet="! ")


def _header(block: Block) -> Row:
    names = (block.comparisons[0].baseline, block.config)
    headings = names if max(map(len, names)) <= _LONGEST_HEADING else ("baseline", "config")
    has_interval = any(one.low is not None for one in block.comparisons)
    return Row("", (*headings, "", "", "", phrases.interval_name(block.estimates) * has_interval), "dim")


def _metric_rows(comparisons: list[Comparison]) -> Iterator[Row]:
    """A workload's other metrics are indented under its primary one."""
    # One long unit would widen the column for all rows, and leave no room for the labels.
    units_in_labels = any(len(one.unit) > _LONGEST_UNIT for one in comparisons)
    previous = None
    for one in comparisons:
        *values, unit = units.scaled(one.baseline_value, one.value, one.unit)
        cells = (*values, "" if units_in_labels else unit, *phrases.result(one), phrases.interval(one))
        # Without an interval, a warning above the table gives the next step for all rows.
        has_next_step = one.primary and one.workload != CONTROL and one.low is not None
        note = phrases.next_step(one) if has_next_step else one.reason or ""
        if one.primary and not units_in_labels:
            yield Row(f"{one.workload} {one.metric}", cells, "", _CELL_STYLES[one.verdict], 0, note)
        else:
            label = _with_unit(one.metric, unit) if units_in_labels else one.metric
            heading = one.workload * (one.workload != previous)
            yield Row(label, cells, "", _CELL_STYLES[one.verdict], 2, note, heading)
        previous = one.workload


def _with_unit(metric: str, unit: str) -> str:
    return unit if unit.startswith(f"{metric}/") else metric + f" ({unit})" * bool(unit)


def _mean_rows(geomeans: list[Geomean]) -> Iterator[Row]:
    if geomeans:
        yield Row("geometric mean (workloads)", style="bold")
    for one in geomeans:
        notes = (
            "chosen after the fact, so it may overstate the change" * (one.index == AFFECTED),
            phrases.row_note(one),
        )
        cells = ("", "", "", *phrases.result(one), phrases.interval(one))
        label = f"{one.index} ({len(one.workloads)})"
        yield Row(label, cells, "", _CELL_STYLES[one.verdict], 2, "; ".join(filter(None, notes)))


def _shares(screen: Screen, shares: Shares) -> None:
    headings = [f"of {other}" for other in shares.others]
    for run in screen.columns_that_fit([max(len(heading), 7) + 2 for heading in headings]):
        screen.blank()
        rows = [
            # A space in place of a mark keeps the figures in line.
            Row(label, [cell if cell.endswith(("?", "=")) else f"{cell} " for cell in cells[run]])
            for label, cells in shares.rows.items()
        ]
        header = Row(f"{shares.config} reaches", [f"{heading} " for heading in headings[run]], "bold")
        screen.table([Column(right=True, gap=1)] * len(header.cells), [header, *rows])


def _machine_rows(machines: dict[str, list[Machine]], baseline: str) -> Iterator[Row]:
    for config, of_config in machines.items():
        yield Row(f"{config} against {baseline}", style="bold")
        for one in of_config:
            style = VERDICT_STYLES[one.mean.verdict]
            cells = (one.host.generation, *phrases.result(one.mean), phrases.interval(one.mean))
            styles = ("", style, style, "dim", "yellow")
            yield Row(one.host.name, (*cells, one.notes), "", styles, 2, one.mean.reason or "")


def _splits(screen: Screen, splits: Sequence[Split]) -> None:
    for of_host in cost_phrases.by_host(splits):
        first = of_host[0]
        screen.paragraph(f"{phrases.host_label(first.host)}, under {first.baseline}", "bold")
        for remark in cost_phrases.remarks(of_host):
            screen.paragraph(remark, "yellow", bullet="! ")
        rows = [row for split in of_host for row in _cost_rows(split)]
        interval, share = (any(row.cells[at] for row in rows) for at in (2, 3))
        header = Row(
            "", ("cost", "", cost_phrases.interval_name(of_host) * interval, "of total" * share), "dim"
        )
        screen.table(_COSTS, [header, *rows])
        screen.blank()
    is_marked = any(cost.warnings for split in splits for cost in split.costs)
    screen.paragraph(cost_phrases.KEY + " † rests on a comparison with a warning." * is_marked, "dim")


def _cost_rows(split: Split) -> Iterator[Row]:
    for cost in split.costs:
        cells = (cost_phrases.size(cost), "†" * bool(cost.warnings), *cost_phrases.cells(cost, split)[1:])
        if cost.kind == "total":
            yield Row(f"{cost_phrases.subject(split)}: total", cells, "bold")
        else:
            style = "yellow" if cost.missing else ""
            yield Row(cost_phrases.label(cost), cells, style, indent=4 if cost.kind == "alternative" else 2)
