"""What `bootmatrix try` shows: each workload's output, and what was read from it."""

import json
from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from bootmatrix.util.quoting import printable
from bootmatrix.workloads.record import MetricRecord

_MOST_LINES = 200


class TriedMetric(MetricRecord):
    value: float | None
    """It is None if it was not read."""


class Tried(BaseModel):
    ok: bool = False
    problems: list[str] = []
    notes: list[str] = []
    output: str | None = None
    """What the last run printed. It is None if nothing was run."""
    metrics: dict[str, TriedMetric] = {}
    artifacts: dict[str, int] = {}
    """The size in bytes of each file that a sweep would keep."""


class TriedHost(BaseModel):
    ok: bool
    problems: list[str]
    workloads: dict[str, Tried]
    skipped: dict[str, str]


def try_json(hosts: Mapping[str, TriedHost]) -> str:
    return json.dumps({"hosts": {name: host.model_dump() for name, host in hosts.items()}}, indent=2)


def try_text(hosts: Mapping[str, TriedHost]) -> str:
    blocks: list[list[str]] = []
    for host, tried in hosts.items():
        blocks += [list(_lines(f"{host}: {name}", each)) for name, each in tried.workloads.items()]
        blocks += [[f"{host}: {name}: skipped, since it {why}"] for name, why in tried.skipped.items()]
        blocks += [f"{host}: {problem}".split("\n") for problem in tried.problems]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks)


def _lines(title: str, tried: Tried) -> Iterator[str]:
    yield f"{title}: {'ok' if tried.ok else 'FAILED'}"
    if tried.output is not None:
        yield from _printed(tried.output.expandtabs().splitlines())
    width = max(map(len, tried.metrics), default=0)
    for name, metric in tried.metrics.items():
        value = "not read" if metric.value is None else f"{metric.value:.12g} {metric.unit}".rstrip()
        yield f"  {name:{width}}  {value}  ({metric.better} is better{', primary' * metric.primary})"
    yield from (f"  artifact: {name} ({size:,} bytes)" for name, size in tried.artifacts.items())
    yield from (f"  note: {note}" for note in tried.notes)
    yield from (f"  error: {problem}" for problem in tried.problems)


def _printed(lines: list[str]) -> Iterator[str]:
    if not lines:
        yield "  It printed nothing."
    if (left_out := len(lines) - _MOST_LINES) > 0:
        gap = f"[{left_out:,} more lines, which --format json shows]"
        lines = [*lines[: _MOST_LINES // 2], gap, *lines[-_MOST_LINES // 2 :]]
    yield from (f"  | {line}".rstrip() for line in lines)
