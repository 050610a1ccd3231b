"""A time span of DiskSpd: what its XML and its text both say, and what follows from that."""

from dataclasses import dataclass, replace

from bootmatrix.results.disk.model import MB, Access, DiskRun, drive_of, time_in
from bootmatrix.util.tool_output import UnreadableError

INTERRUPTED = "DiskSpd was interrupted before it measured anything"


@dataclass(frozen=True)
class Target:
    path: str
    block_bytes: int
    random_percent: int
    write_percent: int
    queue_depth: int
    cached: bool
    write_through: bool
    rate_limit: str


@dataclass(frozen=True)
class Span:
    targets: list[Target]
    threads: int
    bytes_per_second: float
    iops: float
    milliseconds: dict[str, float]
    """The latency metrics that the report has."""
    percent: dict[str, float]
    """Likewise for CPU use."""


def as_run(span: Span, tool: str, computer: str, started: str) -> DiskRun:
    if not span.targets:
        raise UnreadableError("the settings of the test, which come before its results, are missing")
    target = span.targets[0]
    if any(replace(other, path=target.path) != target for other in span.targets):
        raise UnreadableError("its targets have different settings, so their total is no one test")
    if not (target.block_bytes and 0 <= target.write_percent <= 100 and target.random_percent <= 100):
        raise UnreadableError("its block size, or its share of writes or of random I/O, is impossible")
    metrics = {
        "throughput": span.bytes_per_second / MB,
        "iops": span.iops,
        **{name: round(value * 1000, 3) for name, value in span.milliseconds.items()},
        **span.percent,
    }
    conditions = {
        "tool": tool,
        "computer": computer,
        "drive": " ".join(sorted({drive_of(other.path) for other in span.targets})).strip(),
        "number of targets": str(len(span.targets)),
        "caching": ("cached" if target.cached else "uncached") + ", write-through" * target.write_through,
        "rate limit": target.rate_limit or "none",
    }
    access = Access(
        target.block_bytes, target.random_percent, target.write_percent, target.queue_depth, span.threads
    )
    return DiskRun(access, metrics if span.iops else {}, conditions, time_in(started))
