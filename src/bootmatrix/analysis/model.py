"""What a comparison yields. A ratio is a speed against the baseline's: above 1 is always better."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, overload

import polars as pl

from bootmatrix.analysis.notices import Notice

if TYPE_CHECKING:
    from bootmatrix.analysis.attribution.model import Split

Verdict = Literal["faster", "slower", "equivalent", "inconclusive"]

DEFAULT_MARGIN = 0.01
CONTROL = "control"
"""The workload that no mitigation should slow. It warns when it moves, and is in no geometric mean."""
ALL = "all"
AFFECTED = "affected"
"""The index of the workloads that any config made faster or slower on a host. It is chosen after the fact."""


# Results are never changed. They are not frozen only because that makes building one ten times slower.
@dataclass(slots=True, unsafe_hash=True)
class Estimate:
    """One config against another on one host."""

    host: str
    config: str
    baseline: str
    ratio: float
    low: float | None
    high: float | None
    """The 95% interval. None when the boots cannot give one, as with one boot a side."""
    verdict: Verdict
    p_value: float | None
    paired: bool
    """Whether the configs were compared inside shared rounds, so that drift cancels."""
    boots: int
    baseline_boots: int
    detectable: float | None
    """The smallest change that these boots would show four times in five: 0.03 is 3%."""
    rounds_needed: int | None
    """For an inconclusive result, the rounds in all that should settle it, if that can be told."""
    reason: str | None
    """Why it is inconclusive, where its figures do not show that: a failure, a coarse clock, or chance."""
    warnings: tuple[str, ...] = field(default=(), kw_only=True)


@dataclass(slots=True, unsafe_hash=True)
class Comparison(Estimate):
    workload: str
    metric: str
    primary: bool
    unit: str
    better: Literal["higher", "lower"]
    value: float
    baseline_value: float
    """Typical raw values: geometric means over the boots, corrected for rounds that one side missed."""


@dataclass(slots=True, unsafe_hash=True)
class Geomean(Estimate):
    index: str
    """ALL, AFFECTED or the name of one of the experiment's indices."""
    workloads: tuple[str, ...]
    df: float | None = None
    """The degrees of freedom of the interval."""


@dataclass(frozen=True, eq=False)
class Comparisons(Sequence[Comparison]):
    """Kept as columns until one is asked for: a large lab has tens of thousands."""

    columns: pl.DataFrame
    """One for each field but `warnings`, in the order of the fields. Without results there may be none."""
    warnings: Sequence[tuple[str, ...]]

    def __len__(self) -> int:
        return self.columns.height

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self._objects)

    @overload
    def __getitem__(self, at: int) -> Comparison: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Comparison]: ...
    def __getitem__(self, at: int | slice) -> Comparison | Sequence[Comparison]:
        return self._objects[at]

    def take(self, rows: pl.Series) -> "Comparisons":
        return Comparisons(self.columns[rows], [self.warnings[row] for row in rows.to_list()])

    @cached_property
    def _objects(self) -> tuple[Comparison, ...]:
        if not self:
            return ()
        results = tuple(map(Comparison, *(column.to_list() for column in self.columns)))
        for result, warnings in zip(results, self.warnings, strict=True):
            result.warnings = warnings
        return results


@dataclass(frozen=True, slots=True)
class Failure:
    """What a config lost on a host more often than the baseline did."""

    host: str
    config: str
    baseline: str
    workload: str
    """Empty if whole boots were lost."""
    metric: str
    """Empty unless only one of the workload's secondary metrics is meant."""
    lost: int
    boots: int
    cause: str
    """That of the first boot that was lost."""
    crashed: bool = True
    """False if the proof turned those boots away. That says nothing against the speed of the others."""

    @property
    def summary(self) -> str:
        what = f"{self.workload} {self.metric}".rstrip() + " in " if self.workload else ""
        return f"{self.config} lost {what}{self.lost} of {self.boots} boot{'s' * (self.boots != 1)}"

    def __str__(self) -> str:
        return f"{self.summary}: {self.cause}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Host:
    name: str
    cpu: str = ""
    generation: str = ""
    """The CPU's microarchitecture, such as Skylake. Empty when it is unknown."""
    simulated: bool = False
    configs: tuple[str, ...] = ()
    """The configs with samples on this host."""
    no_effect: tuple[str, ...] = ()
    """The configs that left the host in the same state as the baseline."""


@dataclass(frozen=True, kw_only=True)
class Analysis:
    name: str
    baseline: str
    margin: float
    """Half the width of the band that counts as equivalent: 0.01 is 1%."""
    configs: tuple[str, ...]
    """In the experiment's order, with the baseline."""
    hosts: tuple[Host, ...]
    """In order of CPU generation: Intel from old to new, then AMD, then the unknown."""
    comparisons: Comparisons
    """Against the baseline, in order of host, config, workload and metric, the primary one first."""
    geomeans: tuple[Geomean, ...]
    """Against the baseline, in order of host and config: ALL, the named indices, then AFFECTED."""
    pair_comparisons: Comparisons
    pair_geomeans: tuple[Geomean, ...]
    """Against every other config as the baseline. Empty unless all pairs were asked for."""
    failures: tuple[Failure, ...]
    """Against the baseline. No result that rests on the surviving boots is faster or equivalent."""
    find_boots: Callable[[], pl.DataFrame]
    warnings: tuple[str, ...]
    """Each names what it is about. They include the warnings of all results against the baseline."""
    hidden_costs: tuple[Notice, ...]
    """Those of the warnings that tell of a cost which moved while the speed did not."""
    splits: tuple["Split", ...] = ()
    """The cost by mitigation, where the sweep was made for that. Always against the sweep's own baseline."""

    @cached_property
    def boots(self) -> pl.DataFrame:
        """One row for each metric of each boot. Only charts need it, so it is made on first use.

        Columns: host, config, workload, metric, primary, unit, group, round, runs, outlier, value (the
        geometric mean of the runs) and ratio (against the baseline's typical value; null without one).
        """
        return self.find_boots()
