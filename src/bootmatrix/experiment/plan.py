"""What a sweep will do on each host."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Clocks
from bootmatrix.experiment.model import Limits, Where
from bootmatrix.host.settings import Size
from bootmatrix.workloads.vm import VmShape

_BOOT_MARGIN = 1.05
_HOME_MARGIN = 1.25


class PlannedBoot(BaseModel):
    config: str
    round: int


class PlannedWorkload(BaseModel):
    name: str
    role: str
    options: dict[str, Any]
    """It holds every option, after defaults and the host's size."""
    where: Where = "host"
    runs_vms: bool = False
    """It runs in a VM, or starts one itself."""
    implied: bool = False
    """The control is implied where the experiment does not list it. Its failure is then only a warning."""


class Skip(BaseModel):
    kind: Literal["config", "workload"]
    name: str
    reason: str


class Pace(BaseModel):
    """Holds what the parts of a host's sweep are expected to take."""

    lead_in_seconds: float
    """The survey and the installs take this long, before the first boot."""
    reboot_seconds: float
    measuring_seconds: float
    flash_seconds: float = 0
    update_seconds: float = 0
    timed_in: str = ""
    """This earlier sweep timed the reboots. It is empty if the inventory's figures were taken."""
    guessed: list[str] = []
    """No earlier sweep has timed these workloads with these options."""

    @property
    def boot_seconds(self) -> float:
        return self.reboot_seconds + self.measuring_seconds

    def switching_seconds(self, present: Config, configs: Iterable[Config]) -> float:
        """Returns the time for flashes and updates through these configs and home, which is `Config()`."""
        changes = [each.slow_change() for each in (present, *configs, Config())]
        return sum(
            self.flash_seconds * (now.flash != then.flash)
            + self.update_seconds * len(dict({*now.updates} ^ {*then.updates}))
            for now, then in pairwise(changes)
        )

    def seconds(self, boots: int, switching_seconds: float) -> float:
        """Returns the time from the first boot until the host is home."""
        return boots * self.boot_seconds + switching_seconds + self.reboot_seconds

    def safe_seconds(self, boots: int, switching_seconds: float) -> float:
        """Returns `seconds` with room for a host that is somewhat slower than usual."""
        for_home = (_HOME_MARGIN - _BOOT_MARGIN) * self.reboot_seconds
        return _BOOT_MARGIN * self.seconds(boots, switching_seconds) + for_home


class Extension(BaseModel):
    """What one resume added to a host's plan."""

    started: AwareDatetime
    rounds: int
    """The experiment's `rounds` at the time."""
    baseline: str
    configs: dict[str, dict[str, Any]] = {}
    """The configs that are new to the host, as the manifest would have them."""
    first_boot: int
    """The number of the first of its boots. They go on from the plan, and so do their rounds."""
    boots: list[PlannedBoot]
    retries: list[int] = []
    """The numbers of the boots that make up for lost rounds."""
    skipped: list[Skip] = []
    groups: dict[str, str] = {}
    resolved: dict[str, Config] = {}
    notes: list[str] = []


class HostPlan(BaseModel):
    size: Size
    boots: list[PlannedBoot]
    """Under a budget or a precision, these are the most that the host may do."""
    workloads: list[PlannedWorkload]
    skipped: list[Skip] = []
    groups: dict[str, str] = {}
    """It names each config's slow change. Only the configs of one group are interleaved."""
    flashes: int = 0
    """This is the most, since the host may have one of the versions already. The flash back is counted."""
    clocks: Clocks = Clocks()
    explain: bool = False
    vm: VmShape = VmShape()
    peer: str = ""
    """This host sends the load. It is empty if no workload needs one."""
    estimated_seconds: float = 0
    pace: Pace | None = None
    limits: Limits | None = None
    least_rounds: int = 0
    """These rounds run before `precision` can end a workload."""
    awaits_survey: bool = False
    """Until the survey, presets are not resolved and `attribute` has added no boots."""
    resolved: dict[str, Config] = {}
    """It holds what each preset and each generated config comes to on this host."""
    notes: list[str] = []
    """They say what was left out of the resolved configs or assumed for them, and why."""
    extensions: list[Extension] = []
    """They are stored beside the host's journal, and are added to the plan as it is read."""

    def extended(self, extension: Extension) -> Self:
        boots = [*self.boots, *extension.boots]
        return self.model_copy(
            update={
                "boots": boots,
                "skipped": [*self.skipped, *extension.skipped],
                "groups": self.groups | extension.groups,
                "resolved": self.resolved | extension.resolved,
                "notes": [*self.notes, *extension.notes],
                "estimated_seconds": self.estimated_seconds * len(boots) / max(len(self.boots), 1),
                "extensions": [*self.extensions, extension],
            }
        )

    def extension_of(self, boot: int) -> int:
        """Counts from 1, and gives 0 for a boot that the sweep began with."""
        return sum(each.first_boot <= boot for each in self.extensions)

    @property
    def retries(self) -> set[int]:
        return {number for each in self.extensions for number in each.retries}


class Plan(BaseModel):
    seed: int
    runs: int
    hosts: dict[str, HostPlan]

    @property
    def peers(self) -> dict[str, str]:
        return {host: plan.peer for host, plan in self.hosts.items() if plan.peer}


def rivals_of(peers: Mapping[str, str]) -> dict[str, set[str]]:
    """Takes each host's peer, or "". Returns the other hosts that need the host or its peer too."""
    users: dict[str, set[str]] = {}
    for host, peer in peers.items():
        for machine in (host, peer or host):
            users.setdefault(machine, set()).add(host)
    return {host: (users[host] | users[peer or host]) - {host} for host, peer in peers.items()}
