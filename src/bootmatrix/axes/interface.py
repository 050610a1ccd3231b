"""What an axis is: one kind of thing that a config sets, from its keys to its proof and its undoing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel

from bootmatrix.host.claims import ClaimError
from bootmatrix.host.findings import Finding, NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.people import BusyError
from bootmatrix.host.recovery import HostLostError
from bootmatrix.host.shell import ConnectionLostError, Sections, System
from bootmatrix.mitigations.differences import attribute_label
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import Arrival, NextBoot, Target
from bootmatrix.targets.linux.target import Linux
from bootmatrix.targets.survey import KnownTarget
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import Problems
from bootmatrix.util.yamltext.nodes import Node

Outcome = Literal["ok", "rejected", "failed", "skipped"]
_Memory = TypeVar("_Memory", bound=BaseModel)


class Clocks(BaseModel):
    """Holds the governor and turbo of a boot. An empty one is the host's own choice."""

    governor: str = ""
    turbo: bool | None = None


class BuiltFrom(BaseModel):
    git: str
    commit: str
    compiler: str


class Request(BaseModel):
    """Holds what a boot asked for, as the journal stores it. A new axis adds to `settings`, and no field."""

    cmdline: str
    """These are the config's own arguments."""
    full_cmdline: str = ""
    """It holds all that the boot entry passed to the kernel."""
    token: str = ""
    expect: dict[str, str] = {}
    microcode: str = ""
    """`bios`, a package and its version, or a file and the start of its checksum."""
    revisions: list[str] = []
    """The microcode comes to these on this host. There are several only if the CPU's platform is unknown."""
    kernel: str = ""
    built_from: BuiltFrom | None = None
    """It says what a kernel from git came to in this sweep."""
    bios: str = ""
    bios_attributes: dict[str, str] = {}
    windows: dict[str, str] = {}
    clocks: Clocks = Clocks()
    settings: dict[str, str] = {}

    @property
    def all_settings(self) -> dict[str, str]:
        """Returns all that was asked for beside the command line, by the label that messages give it."""
        asked = {"kernel": self.kernel, "microcode": self.microcode, "BIOS": self.bios}
        attributes = {attribute_label(name): value for name, value in self.bios_attributes.items()}
        return (
            {name: value for name, value in asked.items() if value}
            | attributes
            | self.windows
            | self.settings
        )

    @property
    def text(self) -> str:
        settings = (f"{name}: {value}" for name, value in self.all_settings.items())
        return "; ".join(filter(None, [self.cmdline, *settings]))


@dataclass(frozen=True)
class SlowChange:
    """Holds the part of a config that is too slow to change from one boot to the next."""

    flash: str = ""
    by_hand: str = ""
    """This part is slow only on a host where a person has to set it."""
    updates: tuple[tuple[str, bool], ...] = ()

    def __or__(self, other: "SlowChange") -> "SlowChange":
        return SlowChange(
            self.flash or other.flash, self.by_hand or other.by_hand, self.updates + other.updates
        )

    def __str__(self) -> str:
        firmware = f"{self.flash} {self.by_hand}".strip()
        updates = (f"{name} {'present' if present else 'absent'}" for name, present in self.updates)
        return ", ".join([*[f"BIOS {firmware}"] * bool(firmware), *updates])


class Visit(BaseModel):
    """Holds what is known of a claimed host, from its survey until it is home again."""

    target: KnownTarget
    essential: str = ""
    """The host is refused if it cannot have this config."""
    obstacles: dict[str, str] = {}
    """It says, by config, why the host cannot have it."""
    inapplicable: list[str] = []
    """The obstacle of these configs is no failure."""
    bios_versions: dict[str, str] = {}
    """If the sweep changes the BIOS, it holds the one that each config runs under, once that is known."""
    order: dict[str, int] = {}
    """Configs with a lower number are booted first."""
    originals: dict[str, Any] = {}
    """It holds what was written down before it was changed, by its field in the host's record."""
    is_attended: bool = True
    """It is False after a manual change has timed out, so that no other is waited for."""
    pins: dict[str, str] = {}
    """It holds what is fixed for the whole sweep, such as the commit of a branch."""
    memories: dict[str, Any] = {}

    @property
    def home(self) -> ObservedState:
        return self.target.home

    @property
    def linux(self) -> Linux:
        assert isinstance(self.target, Linux)
        return self.target

    def memory(self, kind: type[_Memory]) -> _Memory:
        """Returns an axis's own state. It lasts from one step to the next, though each is a new process."""
        kept = self.memories[kind.__name__] = kind.model_validate(self.memories.get(kind.__name__, {}))
        return kept

    def rule_out(self, config: str, obstacle: str) -> None:
        if obstacle and config == self.essential:
            problem = f"the config '{config}' cannot be had: {obstacle.rstrip('.')}"
            raise NotReadyError([Finding("config", problem, "Nothing is run without it.")])
        if obstacle:
            self.obstacles[config] = obstacle


def as_obstacle(error: BootmatrixError) -> str:
    """Returns the text of an error that costs only some configs. One about the whole host is raised again."""
    if isinstance(error, BusyError | ClaimError | ConnectionLostError | HostLostError):
        raise error
    return str(error).rstrip(".")


@dataclass
class Trial:
    """A trial is one boot into a config, from what it asks for to its outcome."""

    host: Host
    visit: Visit
    config: str
    request: Request
    boot: NextBoot
    implied: list[str] = field(default_factory=list)
    """These kernel arguments' effect is brought about in another way, and is proved as theirs would be."""
    outcome: Outcome = "ok"
    cause: str = ""
    arrival: Arrival = field(default_factory=Arrival)
    unproven: list[str] = field(default_factory=list)

    def end(self, outcome: Outcome, cause: str) -> None:
        self.outcome, self.cause = outcome, cause


class Axis(BaseModel):
    """A subclass's fields are its keys in a config. Its methods are called in the order given here.

    A config inherits from every axis, so a method must not call another method of this interface on `self`.
    """

    systems: ClassVar[tuple[System, ...]] = ("linux",)

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        """Reads its keys from a config in an experiment file."""
        raise NotImplementedError

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        """Says what is wrong with its keys beside the config's preset and kernel arguments."""
        return ""

    def things_set(self) -> list[str]:
        """Names what it sets, since only one of an experiment's `axes` may set each thing."""
        return []

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        """Joins one config from each of an experiment's `axes`. No two of them set the same thing."""
        joined: dict[str, Any] = {}
        for part in parts:
            for key, about in cls.model_fields.items():
                if (value := getattr(part, key)) != about.default:
                    joined[key] = joined.get(key, {}) | value if isinstance(value, dict) else value
        return cls(**joined)

    def as_given(self) -> dict[str, Any]:
        """Returns its keys as an experiment file would have them."""
        return {}

    def in_words(self) -> list[str]:
        return []

    def why_not_on(self, system: System, vendor: str) -> str:
        """Says why a host is left out of the config. The vendor is empty unless the inventory tells it."""
        return ""

    def slow_change(self) -> SlowChange:
        return SlowChange()

    @classmethod
    def fetch(cls, configs: Sequence[Self]) -> None:
        """Fills the controller's cache, so that a missing file is found before any host is touched."""

    @classmethod
    def pin(cls, configs: Sequence[Self], pins: dict[str, str], *, offline: bool = False) -> None:
        """Fixes what could move during a sweep. What `pins` already holds stays as it is."""

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        """Gets a host that is claimed and home ready, once a sweep. It may rule configs out."""

    @classmethod
    def stage_next(
        cls, host: Host, visit: Visit, now: Sequence[Self], soon: Sequence[Self], running: Sequence[Self]
    ) -> None:
        """A bisection stages as it goes. This may get ahead with `soon`, and unstage what is not named."""

    def ask(self, trial: Trial) -> None:
        """Adds to the request and to the next boot, without touching the host."""

    def set_up(self, trial: Trial) -> None:
        """Does what must be done before the restart. It may end the trial."""

    @classmethod
    def observing_script(cls, visit: Visit) -> str:
        """Returns a script that reads its settings, in the proof and again after each run of a workload."""
        return ""

    @classmethod
    def observe(cls, visit: Visit, sections: Sections) -> dict[str, str]:
        """Returns the settings that its script printed, by their labels in the request."""
        return {}

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        """Returns what contradicts the config, in whole sentences."""
        return []

    @classmethod
    def undo(cls, host: Host, target: Target, *, may_ask: bool) -> "Undone":
        """Undoes what a restart would not, going only by what is written on the host."""
        return Undone()


@dataclass(frozen=True)
class Undone:
    text: str = ""
    restarted: bool = False
