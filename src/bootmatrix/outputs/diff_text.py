"""The differences between two sources, for people and as JSON."""

from collections.abc import Iterator
from itertools import groupby

from pydantic_core import to_json

from bootmatrix.analysis.diff import Diff, Difference
from bootmatrix.outputs import phrases, units
from bootmatrix.outputs.screen import Column, Row, Screen
from bootmatrix.outputs.terminal import VERDICT_STYLES
from bootmatrix.results.remarks import in_short

_KEYS = (
    *("host", "config", "workload", "metric", "kind", "ratio", "low", "high", "verdict", "reason"),
    *("p_value", "primary", "unit", "better"),
)
_COLUMNS = (
    Column(right=True),
    Column(right=True),
    Column(gap=1),
    Column(right=True),
    Column(gap=1),
    Column(),
)


def as_json(found: Diff) -> str:
    differences = [
        {key: getattr(one, key) for key in _KEYS}
        | {
            "old": one.baseline_value,
            "new": one.value,
            "old_boots": one.baseline_boots,
            "new_boots": one.boots,
        }
        for one in found.differences
    ]
    return to_json(vars(found) | {"differences": differences}, indent=2).decode()


def as_text(found: Diff, width: int, colour: bool) -> str:
    """A secondary metric is shown only if it moved."""
    screen = Screen(width, colour)
    screen.paragraph(f"{found.new} (NEW) against {found.old} (OLD)", "bold")
    screen.paragraph(in_short(found.exclusions), "yellow", bullet="! ")
    titles = {"value": "Each config against itself", "cost": f"Each config's ratio to {found.baseline}"}
    for host in found.hosts:
        screen.blank()
        screen.paragraph(phrases.host_label(host), "bold")
        screen.rule()
        for lost in (one for one in found.failures if one.host == host.name):
            screen.paragraph(f"In NEW, {lost}", "red", bullet="! ")
        shown = [one for one in found.differences if one.host == host.name]
        for line in _state_lines(found, host.name, {one.config for one in shown}):
            screen.paragraph(line, bullet="- ")
        shown = [one for one in shown if one.primary or one.verdict in ("faster", "slower")]
        for kind, of_kind in groupby(shown, lambda one: one.kind):
            screen.blank()
            screen.paragraph(titles[kind], "bold")
            header = Row("", ("OLD", "NEW", "", "", "", "95% interval"), "dim")
            screen.table(_COLUMNS, [header, *_rows(list(of_kind))])
    return str(screen)


def _state_lines(found: Diff, host: str, configs: set[str]) -> Iterator[str]:
    for one in found.states:
        if one.host == host:
            under = "" if configs <= set(one.configs) else f" under {', '.join(one.configs)}"
            yield f"{one.what}{under}: was {one.old}, is {one.new}"


def _rows(differences: list[Difference]) -> Iterator[Row]:
    previous = None
    for one in differences:
        if one.kind == "value":
            values = units.scaled(one.baseline_value, one.value, one.unit)
        else:
            values = (phrases.signed(one.baseline_value), phrases.signed(one.value), "")
        cells = (*values, *phrases.result(one), phrases.interval(one))
        styles = ("", "", "", VERDICT_STYLES[one.verdict], VERDICT_STYLES[one.verdict], "dim")
        heading = one.config * (one.config != previous)
        yield Row(f"{one.workload} {one.metric}", cells, "", styles, 2, one.reason or "", heading)
        previous = one.config
