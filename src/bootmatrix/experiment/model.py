"""An experiment as it is run: axes expanded and defaults filled in."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from bootmatrix.axes.config import Config
from bootmatrix.host.settings import Size
from bootmatrix.workloads.vm import VmShape

DEFAULT_HOSTS = "lab"
DEFAULT_ROUNDS = 5
DEFAULT_RUNS = 3

DEFAULT_MAX_ROUNDS = 30
MOST_ROUNDS = 1000
MOST_RUNS = 1000
MOST_CONFIGS = 4096
LARGEST_SEED = 2**63 - 1
RESERVED_INDICES = ("all", "affected")
RESERVED_WORKLOAD = "control"

Where = Literal["host", "vm", "peer"]


class WorkloadUse(BaseModel):
    name: str
    """The workload's samples are recorded under this name."""
    role: str
    """It is as the experiment gives it, for `Catalog.find`."""
    options: dict[str, Any] = {}
    """It holds only the options that the experiment gives."""
    where: Where = "host"
    awaited: list[str] = []
    """The lab has yet to supply the variables of these options."""


class Limits(BaseModel):
    budget_seconds: float | None = None
    precision: float | None = None
    """This is half the width of an interval, as a fraction."""
    max_rounds: int


class Variable(BaseModel):
    about: str = ""
    is_missing: bool = False
    places: list[list[str]] = []
    """It holds the first two keys on the way to each of the variable's uses."""

    def is_used_by(self, config: str) -> bool:
        return any(
            place == ["configs", config] or place == ["configs"] or place[0] == "axes"
            for place in self.places
        )

    def is_needed_with(self, configs: set[str]) -> bool:
        return any(place[0] != "configs" for place in self.places) or any(map(self.is_used_by, configs))


class Experiment(BaseModel):
    name: str
    description: str = ""
    hosts: str = DEFAULT_HOSTS
    baseline: str
    rounds: int = DEFAULT_ROUNDS
    runs: int = DEFAULT_RUNS
    size: Size | None = None
    seed: int | None = None
    limits: Limits | None = None
    governor: str = ""
    turbo: bool | None = None
    control: bool = True
    attribute: bool = False
    explain: bool = False
    vm: VmShape = VmShape()
    configs: dict[str, Config]
    """What a preset or a generated config comes to on a host is in that host's plan."""
    workloads: list[WorkloadUse]
    indices: dict[str, list[str]] = {}
    variables: dict[str, Variable] = {}


@dataclass
class ResolvedConfigs:
    configs: dict[str, Config] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """It says what was left out or assumed, and why."""
