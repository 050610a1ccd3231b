"""An experiment as it is run: axes expanded and defaults filled in."""

from typing import Any

from pydantic import BaseModel

from bootmatrix.kernel.cmdline import split_arguments
from bootmatrix.workloads.description import Size

DEFAULT_HOSTS = "lab"
DEFAULT_ROUNDS = 5
DEFAULT_RUNS = 3

MOST_ROUNDS = 1000
MOST_RUNS = 1000
MOST_CONFIGS = 4096
LARGEST_SEED = 2**63 - 1
RESERVED_INDICES = ("all", "affected")
RESERVED_WORKLOAD = "control"


class Config(BaseModel):
    cmdline: str = ""
    expect: dict[str, str] = {}
    """Text that a vulnerability's status must hold, by its name in sysfs."""
    only: list[str] = []
    """Inventory patterns that a host must all match. Each axis can give one."""

    @property
    def arguments(self) -> list[str]:
        return split_arguments(self.cmdline)


class WorkloadUse(BaseModel):
    name: str
    """The name that its samples are recorded under."""
    role: str
    """As the experiment gives it, for `Catalog.find`."""
    options: dict[str, Any] = {}
    """Only those that the experiment gives."""


class Experiment(BaseModel):
    name: str
    hosts: str = DEFAULT_HOSTS
    baseline: str
    rounds: int = DEFAULT_ROUNDS
    runs: int = DEFAULT_RUNS
    size: Size | None = None
    seed: int | None = None
    configs: dict[str, Config]
    workloads: list[WorkloadUse]
    indices: dict[str, list[str]] = {}
