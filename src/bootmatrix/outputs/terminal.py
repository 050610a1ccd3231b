"""A comparison as tables for a terminal."""

from collections.abc import Iterator

from bootmatrix.analysis.model import AFFECTED, CONTROL, Analysis, Comparison, Estimate, Geomean, Host
from bootmatrix.outputs import phrases
from bootmatrix.outputs.screen import Column, Row, Screen
from bootmatrix.outputs.sections import SHARE_MARKS, Block, Shares, legend, machine_notes, sections, title

# Cyan and red stay apart for the colour-blind, as green and red do not.
_STYLES = {"faster": "bold cyan", "slower": "bold red", "equivalent": "", "inconclusive": "dim"}
_RESULT = (Column(right=True), Column(gap=1), Column())
_VALUES = (Column(right=True, gap=1), Column(right=True), Column(gap=1))
_LONGEST_HEADING = 9


def render(analysis: Analysis, width: int, colour: bool) -> str:
    """Every result and warning, in lines of at most `width` columns, with no newline at the end."""
    screen, parts = Screen(width, colour), sections(analysis)
    screen.paragraph(title(analysis), "bold")
    _warn(screen, parts.opening_warnings)
    for section in parts.hosts:
        _heading(screen, phrases.host_label(section.host))
        for number, block in enumerate(section.blocks):
            if number:
                screen.blank()
            _block(screen, block, analysis.baseline)
        for shares in section.shares:
            _shares(screen, shares)
    if parts.machines:
        _heading(screen, "Across machines: geometric mean of all workloads")
        screen.table((Column(), *_RESULT, Column()), list(_machine_rows(parts.machines, analysis.baseline)))
    if parts.closing_warnings:
        _heading(screen, "Warnings")
        _warn(screen, parts.closing_warnings)
    if parts.hosts:
        screen.blank()
        screen.paragraph(
            legend(analysis) + f" In shares: {SHARE_MARKS}." * bool(analysis.pair_comparisons), "dim"
        )
    return str(screen)


def _heading(screen: Screen, text: str) -> None:
    screen.blank()
    screen.paragraph(text, "bold")
    screen.rule()


def _warn(screen: Screen, warnings: list[str]) -> None:
    for warning in warnings:
        screen.paragraph(warning, "yellow", bullet="! ")


def _block(screen: Screen, block: Block, baseline: str) -> None:
    screen.paragraph(f"{block.config} against {baseline}, {phrases.evidence(block.comparisons)}", "bold")
    _warn(screen, block.warnings)
    names = (baseline, block.config)
    headings = names if max(map(len, names)) <= _LONGEST_HEADING else ("baseline", "config")
    interval = "95% interval" * any(one.low is not None for one in block.comparisons)
    header = Row("", (*headings, "", "", "", interval), "dim")
    screen.table(
        (*_VALUES, *_RESULT), [header, *_metric_rows(block.comparisons), *_mean_rows(block.geomeans)]
    )


def _metric_rows(comparisons: list[Comparison]) -> Iterator[Row]:
    """A workload's other metrics are indented under its primary one."""
    workload = None
    for one in comparisons:
        cells = (phrases.number(one.baseline_value), phrases.number(one.value), one.unit)
        if one.primary:
            yield _row(phrases.subject(one), cells, one, advise=one.workload != CONTROL)
        else:
            if one.workload != workload:
                yield Row(one.workload)
            yield _row(one.metric, cells, one, indent=2)
        workload = one.workload


def _mean_rows(geomeans: list[Geomean]) -> Iterator[Row]:
    if geomeans:
        yield Row("geometric mean", style="bold")
    for one in geomeans:
        label = f"{one.index} ({len(one.workloads)})"
        note = "chosen after the fact, which overstates the change" * (one.index == AFFECTED)
        yield _row(label, ("", "", ""), one, indent=2, advise=True, note=note)


def _row(
    label: str, values: tuple[str, ...], one: Estimate, indent: int = 0, advise: bool = False, note: str = ""
) -> Row:
    # Without an interval, a warning above the table has said it for all rows.
    advice = phrases.next_step(one) if advise and one.low is not None else ""
    style = _STYLES[one.verdict]
    return Row(
        label,
        (*values, *phrases.result(one), phrases.interval(one)),
        cell_styles=(*[""] * len(values), style, style, "dim"),
        indent=indent,
        note="; ".join(filter(None, (note, advice))),
    )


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


def _machine_rows(machines: dict[str, list[tuple[Host, Geomean]]], baseline: str) -> Iterator[Row]:
    for config, means in machines.items():
        yield Row(f"{config} against {baseline}", style="bold")
        for host, mean in means:
            style = _STYLES[mean.verdict]
            cells = (
                host.generation,
                *phrases.result(mean),
                phrases.interval(mean),
                machine_notes(host, mean, means),
            )
            yield Row(host.name, cells, cell_styles=("", style, style, "dim", "yellow"), indent=2)
