"""What perf saw of one workload in each boot, and the boots that two configs are compared by."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from bootmatrix.analysis.arrays import Floats, divide
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.records import BootRecord
from bootmatrix.workloads.record import PerfRecord

KERNEL = "_[k]"
OFF_CPU = "[off CPU]"
"""This stands for the part of a run in which no CPU worked."""
_CLONE = re.compile(r"\.(isra|constprop|part|cold|llvm|lto_priv)(\.\d+)?")
_LINE = re.compile(r"^(.+) (\d{1,18})$", re.M)


@dataclass
class Profiled:
    """One workload in one boot."""

    boot: BootRecord
    perf: PerfRecord
    folder: Path
    group: str
    extension: int
    prices: dict[str, list[float]]
    """The samples of the workload `syscall` in the same boot."""

    def unread(self) -> "Profiled":
        return replace(self)

    @property
    def sample_seconds(self) -> float:
        """One sample stands for this much of a unit of work's time."""
        return sum(time for name, time in self.symbols.items() if name != OFF_CPU) / max(self.perf.samples, 1)

    @cached_property
    def stacks(self) -> dict[str, float]:
        """The seconds for a unit of work, by stack. It is empty if there is no profile."""
        file = self.folder / self.perf.stacks
        if not (file.resolve().is_relative_to(self.folder.resolve()) and file.is_file()):
            return {}
        times = Counter[str]()
        for stack, time in _LINE.findall(_CLONE.sub("", file.read_text("utf-8", "replace"))):
            times[stack] += int(time)
        if times and (waiting := round(1e6 * self.perf.sampled_seconds) - times.total()) > 0:
            times[OFF_CPU] = waiting
        return {stack: 1e-6 * time / self.perf.sampled_work for stack, time in times.items() if time}

    @cached_property
    def symbols(self) -> dict[str, float]:
        times: dict[str, float] = defaultdict(float)
        for stack, time in self.stacks.items():
            times[stack.rpartition(";")[2]] += time
        return times


ProfiledBoots = dict[tuple[str, str], dict[str, list[Profiled]]]
"""The boots by host and workload, and then by config. Some may only have a cause."""


def profiled_boots(dataset: Dataset) -> ProfiledBoots:
    found: ProfiledBoots = defaultdict(lambda: defaultdict(list))
    for sweep in dataset.sweeps:
        for boot in (boot for boot in sweep.boots if boot.outcome == "ok"):
            plan = sweep.manifest.plan.hosts[boot.host]
            folder = sweep.slices[boot.host].folder if sweep.slices else sweep.folder.path
            records = {name: record for name, record in boot.workloads.items() if record.outcome == "ok"}
            priced = (each.name for each in plan.workloads if re.fullmatch(_PRICE_LIST, each.role))
            prices = next((records[name].samples for name in priced if name in records), {})
            place = (folder, sweep.group_of(boot), plan.extension_of(boot.number))
            for name, record in records.items():
                if record.perf:
                    found[boot.host, name][boot.config].append(Profiled(boot, record.perf, *place, prices))
    return found


_PRICE_LIST = r"(bootmatrix\.lab\.)?(workload_)?syscall"


def mean_stacks(boots: Sequence[Profiled]) -> dict[str, float]:
    times: dict[str, float] = defaultdict(float)
    for boot in boots:
        for stack, time in boot.stacks.items():
            times[stack] += time / len(boots)
    return times


@dataclass(frozen=True)
class Sides:
    baseline: list[Profiled]
    config: list[Profiled]
    is_paired: bool
    """If so, the two lists have the same rounds in the same order."""

    @classmethod
    def of(cls, baseline: list[Profiled], config: list[Profiled]) -> "Sides":
        """Shared rounds cancel drift. Boots of different extensions are never set against each other."""
        old, new = ({(one.group, one.boot.round): one for one in side} for side in (baseline, config))
        if shared := [key for key in old if key in new]:
            return cls([old[key] for key in shared], [new[key] for key in shared], True)
        parts = {one.extension for one in baseline} & {one.extension for one in config}
        baseline, config = ([one for one in side if one.extension in parts] for side in (baseline, config))
        return cls(baseline, config, False)

    @property
    def both(self) -> list[Profiled]:
        return self.baseline + self.config

    @property
    def df(self) -> int:
        """For boots that share no round, the smaller side's holds whichever is the noisier."""
        return min(len(self.baseline), len(self.config)) - 1

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """Takes a row for each of `both`."""
        return values[: len(self.baseline)], values[len(self.baseline) :]

    def difference(self, values: Floats) -> Floats:
        old, new = self.split(values)
        return np.asarray(new.mean(0) - old.mean(0))

    def covariance(self, one: Floats, other: Floats) -> Floats:
        """Returns that of the two differences, column by column. It is NaN with one boot a side."""
        (a, b), (c, d) = self.split(one), self.split(other)
        return np.asarray(
            sum(
                divide(((x - x.mean(0)) * (y - y.mean(0))).sum(0), np.array(len(x) * (len(x) - 1)))
                for x, y in ([(b - a, d - c)] if self.is_paired else [(a, c), (b, d)])
            )
        )

    def means(self, values: Sequence[float]) -> tuple[float, float]:
        return fmean(values[: len(self.baseline)]), fmean(values[len(self.baseline) :])


@lru_cache
def critical_t(df: float, level: float) -> float:
    return float(stdtrit(df, 1 - level / 2))
