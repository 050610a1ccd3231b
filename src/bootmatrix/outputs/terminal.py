"""A comparison as tables for a terminal."""

from collections.abc import Iterator, Sequence

import polars as pl

from bootmatrix.analysis.model import AFFECTED, Analysis, Geomean
from bootmatrix.outputs import bulk_tables, phrases
from bootmatrix.outputs.metric_rows import CELL_STYLES, STYLES, metric_rows, styled
from bootmatrix.outputs.screen import Column, Row, Screen
from bootmatrix.outputs.sections import SHARE_MARKS, Block, Machine, Shares, legend, sections, title

_RESULT = (Column(right=True), Column(gap=1), Column())
_VALUES = (Column(right=True, gap=1), Column(right=True), Column(gap=1))
_OF_BLOCK = (*_VALUES, *_RESULT)
_LONGEST_HEADING = 9


def render(analysis: Analysis, width: int, colour: bool) -> str:
    """Every result and warning, in lines of at most `width` columns, with no newline at the end."""
    screen, parts = Screen(width, colour), sections(analysis)
    screen.paragraph(title(analysis), "bold")
    _warn(screen, parts.opening_warnings)
    _failures(screen, analysis)
    tables = _tables(screen, analysis, [block for section in parts.hosts for block in section.blocks])
    for section in parts.hosts:
        _heading(screen, phrases.host_label(section.host))
        for number, block in enumerate(section.blocks):
            if number:
                screen.blank()
            screen.paragraph(f"{block.config} against {analysis.baseline}, {block.evidence}", "bold")
            _warn(screen, block.warnings)
            table = next(tables)
            if isinstance(table, str):
                screen.laid_out(table)
            else:
                screen.table(_OF_BLOCK, table)
        for shares in section.shares:
            _shares(screen, shares)
    if parts.machines:
        _heading(screen, "Across machines: geometric mean of all workloads")
        screen.table((Column(), *_RESULT, Column()), list(_machine_rows(parts.machines, analysis.baseline)))
    if analysis.splits:
        from bootmatrix.outputs import cost_phrases, cost_tables

        _heading(screen, cost_phrases.TITLE)
        cost_tables.show_splits(screen, analysis.splits)
    if parts.closing_warnings:
        _heading(screen, "Warnings")
        _warn(screen, parts.closing_warnings)
    if parts.hosts:
        screen.blank()
        screen.paragraph(
            legend(analysis) + f" In shares: {SHARE_MARKS}." * bool(analysis.pair_comparisons), "dim"
        )
    return str(screen)


def _failures(screen: Screen, analysis: Analysis) -> None:
    if analysis.failures:
        _heading(screen, "Failures")
    for failure in analysis.failures:
        screen.paragraph(f"{failure.host}: {failure}", "red", bullet="! ")


def _heading(screen: Screen, text: str) -> None:
    screen.blank()
    screen.paragraph(text, "bold")
    screen.rule()


def _warn(screen: Screen, warnings: list[str]) -> None:
    for warning in warnings:
        screen.paragraph(warning, "yellow", bullet="! ")


def _tables(screen: Screen, analysis: Analysis, blocks: Sequence[Block]) -> Iterator[str | list[Row]]:
    """Each block's table: as text if it could be laid out in bulk, and else as rows."""
    metrics = metric_rows(analysis.comparisons, bulk_tables.cell_names(_OF_BLOCK))
    has_interval = analysis.comparisons.columns["low"].is_not_null().to_list()
    headers = [[_header(analysis.baseline, one.config, any(has_interval[one.rows]))] for one in blocks]
    means = [list(_mean_rows(block.geomeans)) for block in blocks]
    texts = {}
    if not screen.colour:
        above, below = (bulk_tables.as_frame(_OF_BLOCK, rows) for rows in (headers, means))
        rows = pl.concat([above, metrics.drop("verdict"), below], rechunk=True)
        texts = bulk_tables.plain_tables(screen, _OF_BLOCK, rows)
    for number, block in enumerate(blocks):
        yield texts.get(number) or [*headers[number], *styled(metrics[block.rows]), *means[number]]


def _header(baseline: str, config: str, has_interval: bool) -> Row:
    names = (baseline, config)
    headings = names if max(map(len, names)) <= _LONGEST_HEADING else ("baseline", "config")
    return Row("", (*headings, "", "", "", "95% interval" if has_interval else ""), "dim")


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
        yield Row(label, cells, "", CELL_STYLES[one.verdict], 2, "; ".join(filter(None, notes)))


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
            style = STYLES[one.mean.verdict]
            cells = (one.host.generation, *phrases.result(one.mean), phrases.interval(one.mean))
            styles = ("", style, style, "dim", "yellow")
            yield Row(one.host.name, (*cells, one.notes), "", styles, 2, one.mean.reason or "")
