"""What a split yields. A cost is a share of the baseline's time, as times add up and ratios do not."""

from dataclasses import dataclass
from typing import Literal

from bootmatrix.analysis.model import Host

Kind = Literal["total", "part", "alternative", "remainder"]


@dataclass(frozen=True, slots=True)
class Cost:
    kind: Kind
    factor: str
    config: str
    """Empty for the remainder, as the factor is for that and the total."""
    cost: float | None = None
    """0.2 is a fifth of the time. For an alternative, what its factor still costs in that form."""
    low: float | None = None
    high: float | None = None
    missing: str = ""
    """Why there is no figure."""
    exercised: bool = True
    """False where no workload made the mitigation act. It then has no figure, and no share of the total."""
    notes: tuple[str, ...] = ()
    """What else the config's switch moved."""
    warnings: tuple[str, ...] = ()
    """Those of the comparisons that it rests on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Split:
    """One workload's primary metric, or one index, on one host."""

    host: Host
    baseline: str
    workload: str = ""
    metric: str = ""
    index: str = ""
    workloads: tuple[str, ...]
    costs: tuple[Cost, ...]
    """The total, then each part with its alternatives after it, then the remainder."""

    @property
    def total(self) -> Cost:
        return self.costs[0]

    @property
    def stacked(self) -> list[Cost]:
        """What adds up to the total, unless some of it is missing."""
        return [one for one in self.costs if one.kind in ("part", "remainder") and one.exercised]
