"""One run of one disk test, in the same terms whichever tool reported it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bootmatrix.util.quoting import quoted
from bootmatrix.util.tool_output import UnreadableError

KIB = 1024
MB = 1_000_000
PRIMARY = "throughput"
METRICS = {
    PRIMARY: ("MB/s", "higher"),
    "iops": ("IOPS", "higher"),
    "latency": ("us", "lower"),
    "latency_p50": ("us", "lower"),
    "latency_p95": ("us", "lower"),
    "latency_p99": ("us", "lower"),
    "latency_p99_9": ("us", "lower"),
    "latency_max": ("us", "lower"),
    "cpu": ("%", "lower"),
    "cpu_kernel": ("%", "lower"),
}
"""Each metric has its unit, and which way is better."""

_USUAL_SEQUENTIAL_BLOCK = 128 * KIB
_DECIMAL = re.compile(r"(\d{1,15}|\d{1,3}(?:[.,' ]\d{3}){1,4})[.,](\d{1,9})", re.ASCII)
_TIME = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)[ T]+(\d\d?):(\d\d):(\d\d)")
_DRIVE = re.compile(r"(?:\\\\[?.]\\)?([a-z]:|#\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Access:
    block_bytes: int
    random_percent: int
    write_percent: int
    queue_depth: int
    threads: int

    @property
    def preset(self) -> str:
        """Returns a name such as 4k-q32t1-read. Two different patterns never share one."""
        size = _size_name(self.block_bytes)
        if self.random_percent == 0:
            size = "seq" if self.block_bytes == _USUAL_SEQUENTIAL_BLOCK else f"seq{size}"
        elif self.random_percent < 100:
            size += f"-rand{self.random_percent}"
        mix = f"{100 - self.write_percent}r{self.write_percent}w"
        direction = {0: "read", 100: "write"}.get(self.write_percent, mix)
        return f"{size}-q{self.queue_depth}t{self.threads}-{direction}"


@dataclass(frozen=True)
class DiskRun:
    access: Access
    metrics: dict[str, float]
    """They are named and scaled as in METRICS. A test that was listed but not run has none."""
    conditions: dict[str, str]
    """These also decide the result, such as the drive. One is empty where the report does not say."""
    time: datetime | None

    @property
    def workload(self) -> str:
        return f"diskspd-{self.access.preset}"


def decimal(text: str) -> float:
    """Both tools always print a fraction, so the last point or comma is the decimal mark."""
    if re.fullmatch(r"[0-9]{1,15}", text := text.strip()):
        return float(text)
    if not (match := _DECIMAL.fullmatch(text)):
        raise UnreadableError(f"{quoted(text)} is not a number")
    return float(f"{re.sub('[^0-9]', '', match[1])}.{match[2]}")


def whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", text.strip()):
        raise UnreadableError(f"{quoted(text.strip())} is not a whole number")
    return int(text)


def found(pattern: str, text: str) -> str:
    """Returns the first group of the first match on one line, or empty text."""
    match = re.search(pattern, text, re.MULTILINE)
    return " ".join(match[1].split()) if match else ""


def time_in(text: str) -> datetime | None:
    """Takes the time as UTC, which is true of DiskSpd. CrystalDiskMark gives local time, and no zone."""
    if match := _TIME.search(text):
        year, month, day, hour, minute, second = map(int, match.groups())
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    return None


def drive_of(path: str) -> str:
    match = _DRIVE.match(path.strip())
    return match[1].upper() if match else ""


def _size_name(size: int) -> str:
    for unit, suffix in ((KIB * KIB, "m"), (KIB, "k")):
        if size % unit == 0:
            return f"{size // unit}{suffix}"
    return f"{size}b"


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
    """These are the latency metrics that the report has."""
    percent: dict[str, float]
    """These are the metrics of CPU use that the report has."""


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
