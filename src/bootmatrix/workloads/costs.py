"""The hidden costs of a workload: CPU time and energy, for each unit of its work."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from bootmatrix.workloads.description import WorkloadDescription

_TICKS_A_SECOND = 100
"""This is USER_HZ, which does not follow the kernel's own tick."""
_WINDOWS_TICKS_A_SECOND = 10**7


@dataclass(frozen=True)
class Usage:
    """None stands for a counter that the host lacks."""

    user_seconds: float | None = None
    kernel_seconds: float | None = None
    joules: float | None = None
    cpus: int = field(default=0, compare=False)

    @property
    def cpu_seconds(self) -> float | None:
        if self.user_seconds is None or self.kernel_seconds is None:
            return None
        return self.user_seconds + self.kernel_seconds

    def __str__(self) -> str:
        cpu = f"{self.user_seconds or 0:.2f} s user, {self.kernel_seconds or 0:.2f} s kernel"
        energy = "no data on energy" if self.joules is None else f"{self.joules:.2f} J"
        return f"{'no data on CPU time' if self.cpu_seconds is None else cpu}, {energy}"


def read_usage(report: str, mark: str, run: int, seconds: float) -> Usage:
    ticks = _lines(report, f"{mark} ticks {run}")
    times = _lines(report, f"{mark} times {run}")
    user = kernel = None
    if ticks and ticks[0]:
        user, kernel = _linux_seconds(ticks[0], seconds)
    elif times and len(times[0]) == 2:
        user, kernel = (max(count, 0) / _WINDOWS_TICKS_A_SECOND for count in times[0])
    ranges = _lines(report, f"{mark} ranges")
    energy = joules(_lines(report, f"{mark} energy {run}"), ranges[0]) if ranges else None
    return Usage(user, kernel, energy, ticks[0][0] if ticks and ticks[0] else 0)


def was_throttled(report: str, mark: str) -> bool | None:
    counts = _lines(report, f"{mark} throttles")
    return counts[0][1] > counts[0][0] if counts and len(counts[0]) == 2 else None


def joules(readings: list[list[int]], ranges: list[int]) -> float | None:
    """Each reading has every package's counter, in microjoules. A counter that fell has wrapped."""
    if len(readings) < 2 or any(len(reading) != len(ranges) for reading in readings):
        return None
    spent = [
        sum(later - earlier + top * (later < earlier) for earlier, later in pairwise(counts))
        for top, counts in zip(ranges, zip(*readings, strict=True), strict=True)
    ]
    # Some hypervisors offer a counter that stands still.
    return sum(spent) / 1e6 if spent and min(spent) > 0 else None


def _linux_seconds(numbers: list[int], seconds: float) -> tuple[float | None, float | None]:
    """Takes the count of CPUs, and the first line of /proc/stat before and after.

    The kernel times idleness but only samples the rest at its tick, with which a load at a fixed
    rate can fall into step. So the total is what was not idle, and the samples only divide it.
    """
    cpus, *both = numbers
    before, after = both[: len(both) // 2], both[len(both) // 2 :]
    if len(before) < 7 or len(before) != len(after):
        return None, None
    user, nice, system, idle, waiting, interrupts, soft_interrupts, *_ = map(int.__sub__, after, before)
    in_user, in_kernel = user + nice, system + interrupts + soft_interrupts
    if in_user + in_kernel <= 0:
        return 0.0, 0.0
    busy = max(cpus * seconds - (idle + waiting) / _TICKS_A_SECOND, 0.0)
    return busy * in_user / (in_user + in_kernel), busy * in_kernel / (in_user + in_kernel)


def _lines(report: str, start: str) -> list[list[int]]:
    """Returns the numbers of each line that starts so. A line with anything else in it has none."""
    lines = [line.removeprefix(f"{start} ") for line in report.split("\n") if line.startswith(f"{start} ")]
    return [list(map(int, line.split())) if re.fullmatch(r"[0-9 ]*", line) else [] for line in lines]


_DIGITS = 6


@dataclass(frozen=True)
class Cost:
    reading: str
    """It names an attribute of `Usage`."""
    unit: str
    scale: float = 1

    def of(self, usage: Usage, work: float) -> float | None:
        spent: float | None = getattr(usage, self.reading)
        return None if spent is None else float(f"{spent * self.scale / work:.{_DIGITS}g}")


_TOTALS = {"cpu_time": Cost("cpu_seconds", "s"), "energy": Cost("joules", "J")}
_PARTS = {"cpu_user_time": Cost("user_seconds", "s"), "cpu_kernel_time": Cost("kernel_seconds", "s")}


def costs_for(description: WorkloadDescription, options: dict[str, Any]) -> dict[str, Cost]:
    """A metric of the role's own keeps its name."""
    # Where the time is fixed and the work uncounted, more user time is a sign of speed and no cost.
    costs = {"all": {"cpu_time": _TOTALS["cpu_time"]} | _PARTS | _TOTALS, "totals": _TOTALS, "none": {}}
    # Such a harness fits its number of iterations to the speed, so the cost of a run says nothing.
    if description.format_for(options):
        return {}
    own, work = description.metrics_for(options), description.work
    return {
        name: Cost(cost.reading, f"u{cost.unit}/{work.unit}", 1e6)
        if work
        else Cost(cost.reading, f"{cost.unit}/run")
        for name, cost in costs[description.costs].items()
        if name not in own
    }
