"""The steps in a history, for people and as JSON."""

from datetime import UTC
from itertools import groupby

from pydantic_core import to_json

from bootmatrix.analysis.hidden_costs import is_hidden_cost
from bootmatrix.analysis.history.changes import Change, Findings
from bootmatrix.outputs import phrases, units
from bootmatrix.results.remarks import in_short
from bootmatrix.util.quoting import printable

CHANGE_KEYS = (
    *("host", "config", "workload", "metric", "kind", "time", "ratio", "cause", "sweep"),
    *("experiment", "baseline", "before", "after", "unit", "primary", "simulated", "bisect"),
)


def describe(change: Change) -> str:
    """Returns one line that stands alone. The caller must escape any markup in a name."""
    cause = f". {_cause(change)}" if change.cause else ""
    return printable(f"{_host(change)}, {_night(change)}: {_step(change)}{cause}")


def as_text(findings: Findings) -> str:
    """Steps that share a night, a host and a cause stand under one heading."""
    excluded = [printable(in_short(findings.exclusions))] * bool(findings.exclusions)
    if not findings.series:
        return "\n".join(["Nothing could be searched: no series has enough comparable sweeps.", *excluded])

    def heading(change: Change) -> str:
        return f"{_night(change)}  {_host(change)}  (sweep {change.sweep} of {change.experiment})"

    lines = []
    ordered = sorted(findings.changes, key=lambda one: (one.time, one.experiment, one.host, one.cause))
    for (title, cause), changes in groupby(ordered, lambda change: (heading(change), _cause(change))):
        values_first = sorted(changes, key=lambda change: change.kind == "cost")
        lines += [title, f"  {cause}", *(f"  {_step(change)}" for change in values_first)]
        # One search is enough for steps that came together, and the largest takes the fewest boots.
        searchable = [change for change in values_first if change.bisect]
        if largest := max(searchable, key=lambda one: (one.primary, abs(one.ratio - 1)), default=None):
            lines.append(f"  Find the commit: {largest.bisect}")
        lines.append("")
    found = phrases.count(len(findings.changes), "step") if findings.changes else "No step"
    lines.append(f"{found} in {findings.series:,} series over {phrases.count(findings.sweeps, 'sweep')}.")
    return "\n".join([*map(printable, lines), *excluded])


def as_json(findings: Findings) -> str:
    changes = [{key: getattr(change, key) for key in CHANGE_KEYS} for change in findings.changes]
    searched = {"sweeps": findings.sweeps, "series": findings.series, "exclusions": findings.exclusions}
    return to_json({"changes": changes, **searched, "warnings": findings.warnings}, indent=2).decode()


def _host(change: Change) -> str:
    return change.host + " (guest)" * change.simulated


def _night(change: Change) -> str:
    return f"{change.time.astimezone(UTC):%Y-%m-%d}"


def _cause(change: Change) -> str:
    return f"Changed then: {change.cause}" if change.cause else "No other change is on record."


def _step(change: Change) -> str:
    moved = f"became {phrases.change(change.ratio)}" if change.ratio else "stopped doing any work"
    if is_hidden_cost(change.metric, change.unit):
        moved = f"{'rose' if change.ratio < 1 else 'fell'} by {phrases.percent(abs(1 / change.ratio - 1))}"
    text = f"{change.config}: {change.workload} {change.metric} {moved}"
    if change.kind == "cost":
        text += f" against {change.baseline or 'the baseline'}"
    if change.before is None or change.after is None:
        return text
    if change.kind == "cost":
        return f"{text} ({phrases.signed(change.before)} to {phrases.signed(change.after)})"
    before, *after = units.scaled(change.before, change.after, change.unit)
    return f"{text} ({before} to {' '.join(after).rstrip()})"
