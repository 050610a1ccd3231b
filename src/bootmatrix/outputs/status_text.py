"""The status of sweeps as lines. None is wrapped, so that its commands and paths can be copied."""

from collections.abc import Iterator

from rich.cells import cell_len

from bootmatrix.results.status import Status, SweepStatus
from bootmatrix.util.quoting import printable

_HEADER = ("sweep", "started (UTC)", "state", "boots")
_MOST_DETAILS = 5


def status_text(status: Status) -> str:
    parts = (
        _not_home(status),
        _table(status.sweeps) if status.sweeps else (),
        _bisections(status),
        _footnotes(status),
    )
    return "\n\n".join(filter(None, ("\n".join(map(printable, part)) for part in parts)))


def _not_home(status: Status) -> Iterator[str]:
    if status.not_home:
        yield "NOT PROVEN HOME"
        yield from (f"  {host.host} ({host.folder}): {host.cause}" for host in status.not_home)
        yield f"  Bring them back: {status.restore}"


def _bisections(status: Status) -> Iterator[str]:
    for one in status.bisections:
        ending = f": {one.verdict} {(one.culprit or '')[:12]}".rstrip() if one.verdict else ""
        yield f"Bisection {one.folder}: {one.state} after {one.boots} boots{ending}"
        yield from [f"    Resume: {one.resume}"] * bool(one.resume)


def _table(sweeps: list[SweepStatus]) -> Iterator[str]:
    rows = [_HEADER, *map(_cells, sweeps)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    header, *lines = (
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    yield header.rstrip()
    for sweep, line in zip(sweeps, lines, strict=True):
        yield line.rstrip()
        yield from (f"    {detail}" for detail in _details(sweep))


def _cells(sweep: SweepStatus) -> tuple[str, str, str, str]:
    boots = "" if sweep.boots_due is None else f"{sweep.boots_done} of {sweep.boots_due}"
    return printable(f"{sweep.experiment}/{sweep.sweep}"), f"{sweep.started:%F %H:%M}", sweep.state, boots


def _details(sweep: SweepStatus) -> Iterator[str]:
    yield from _first_of(sweep.problems, "problems")
    yield from _first_of(list(map(str, sweep.exclusions)), "exclusions")
    yield from _first_of(list(map(str, sweep.notes)), "notes")
    if sweep.state == "running":
        slowest_first = sorted(sweep.hosts.items(), key=lambda each: each[1].boots_done - each[1].boots_due)
        lines = [f"{name}: {host.boots_done} of {host.boots_due}" for name, host in slowest_first]
        yield from _first_of(lines, "hosts")
    if sweep.resume:
        yield f"Resume: {sweep.resume}"
    if sweep.retry:
        yield f"Retry: {sweep.retry}"
    if sweep.to_add:
        yield f"Not stored, so give again: {sweep.to_add}"


def _first_of(lines: list[str], what: str) -> list[str]:
    if len(lines) <= _MOST_DETAILS + 1:
        return lines
    return [*lines[:_MOST_DETAILS], f"and {len(lines) - _MOST_DETAILS} more {what}, which --format json has"]


def _footnotes(status: Status) -> Iterator[str]:
    if status.not_shown:
        yield f"{status.not_shown} older not shown. Use --last N or --all."
