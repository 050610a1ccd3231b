"""What one workload gave in one boot, as the journal stores it."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import BaseModel

from bootmatrix.axes.interface import Outcome


class MetricRecord(BaseModel):
    unit: str
    better: Literal["higher", "lower"]
    primary: bool = False


class WorkloadRecord(BaseModel):
    outcome: Outcome
    cause: str = ""
    samples: dict[str, list[float]] = {}
    """It holds each metric's values, one for each timed run."""
    metrics: dict[str, MetricRecord] = {}
    """It describes the metrics that only the output names, with `format`. The manifest has the others."""
    costs: dict[str, list[float]] = {}
    """It holds each run's CPU time and energy. What the host has no counter for is absent."""
    threads: int | None = None
    """The role chose this many, where it follows the CPU count or an option."""
    throttled: bool | None = None
    """It says whether heat slowed a CPU, and is None where the CPU does not count that."""
    timers: list[str] = []
    """These systemd timers fired while the workload ran."""
    tool_version: str = ""
    seconds: float = 0
    output: str = ""
    """This is the file with the tool's raw output, relative to the sweep's folder."""
    artifacts: list[str] = []
    """These files were fetched from the scratch folder. They too are relative to the sweep's folder."""
    problems: list[str] = []
    """They say what is missing although the samples hold, such as an artifact that was refused."""
    notes: list[str] = []

    def blanked(self, blank: Callable[[str], str]) -> Self:
        """Hides secrets in the texts that can quote a tool."""
        lists = {"problems": list(map(blank, self.problems)), "notes": list(map(blank, self.notes))}
        return self.model_copy(update={"cause": blank(self.cause), **lists})
