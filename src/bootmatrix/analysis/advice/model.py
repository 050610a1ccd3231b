"""What `advise` yields for one host."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bootmatrix.analysis.model import Geomean, Host
from bootmatrix.axes.interface import Request
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.remarks import Exclusion


class Loss(NamedTuple):
    name: str
    detail: str


@dataclass(frozen=True)
class Option:
    """A config that was booted and proven on a host."""

    config: str
    request: Request
    state: ObservedState
    gain: Geomean | None
    """The gain over the baseline. It is None for the baseline, and where the two share no workload."""
    gives_up: list[Loss]
    """The protection that the baseline has and this config lacks."""
    lacks: list[Loss]
    """The required protection that this config lacks."""
    doubt: str = ""
    """Why the gain cannot be put down to the config."""
    failure: str = ""
    """The boots or workloads that the config lost and the baseline did not. It is then never advised."""


@dataclass(frozen=True)
class Combination:
    """Options that were each booted, but never together."""

    members: list[Option]
    request: Request


@dataclass(frozen=True, kw_only=True)
class Advice:
    host: Host
    reason: str
    chosen: Option | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    """The 95% interval, widened for having picked the best of several."""
    tied: list[Option] = field(default_factory=list)
    """The configs that qualify too, and cannot be told apart from the chosen one."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """Why each other config was not chosen."""
    remove: list[str] = field(default_factory=list)
    """The mitigation arguments of the host's own command line, which no test boot had."""
    not_exercised: list[str] = field(default_factory=list)
    """The mitigations that some config switched, and whose cost no workload could show."""
    warnings: list[str] = field(default_factory=list)
    baseline: Option | None = None
    untested: Combination | None = None


@dataclass(frozen=True)
class Advices:
    name: str
    baseline: str
    required: list[str]
    """The protection asked for. An empty list stands for all that the baseline has."""
    measure: str
    """What the speed is of, in words."""
    hosts: list[Advice]
    warnings: list[str]
    exclusions: list[Exclusion]
