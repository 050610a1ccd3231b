"""What a search of a history yields."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Change:
    """Later sweeps refine `ratio` and `after`, and leave the rest as it is."""

    host: str
    config: str
    workload: str
    metric: str
    kind: Literal["value", "cost"]
    time: datetime
    """The start of the first sweep after the step."""
    ratio: float
    """The speed after the step against that before: above 1 is better. For a cost, speed is relative.

    It is 0 where the config stopped doing any work.
    """
    cause: str
    """What else differed in that sweep from the one before, if anything."""
    sweep: str
    experiment: str = ""
    baseline: str = ""
    """Empty for a value."""
    before: float | None = None
    after: float | None = None
    """For a value, in `unit`. For a cost, the config's ratio to the baseline."""
    unit: str = ""
    primary: bool = True
    simulated: bool = False


@dataclass(frozen=True)
class Findings:
    changes: list[Change]
    """Oldest first."""
    sweeps: int
    series: int
    """How many had enough comparable sweeps to be searched."""
    warnings: list[str]
