"""What one workload gave in one boot, as the journal stores it."""

from pydantic import BaseModel

from bootmatrix.axes.interface import Outcome


class WorkloadRecord(BaseModel):
    outcome: Outcome
    cause: str = ""
    samples: dict[str, list[float]] = {}
    """Each metric's values, one for each timed run."""
    costs: dict[str, list[float]] = {}
    """The same for CPU time and energy. What the host has no counter for is absent."""
    threads: int | None = None
    """As many as the role chose, where it follows the CPU count or an option."""
    throttled: bool | None = None
    """Whether heat slowed a CPU. None where the CPU does not count that."""
    timers: list[str] = []
    """The systemd timers that fired while it ran."""
    tool_version: str = ""
    seconds: float = 0
    output: str = ""
    """The file with the tool's raw output, relative to the sweep's folder."""
