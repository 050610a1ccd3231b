"""An experiment as it is run: axes expanded and defaults filled in."""

from typing import Any, Literal

from pydantic import BaseModel

from bootmatrix.host.settings import Size
from bootmatrix.host.shell import System
from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.util.supplied_file import SuppliedFile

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
GOVERNORS = ("performance", "powersave", "schedutil", "ondemand", "conservative", "userspace")

PresetName = Literal["default", "off", "full", "single-user", "shared-host", "hypervisor"]


class Microcode(BaseModel):
    """With neither a package nor a file: what the BIOS loads."""

    package: str = ""
    version: str = ""
    file: SuppliedFile | None = None
    vendors: list[str] = []
    """Whose CPUs it is for, as /proc/cpuinfo names them."""

    @property
    def is_the_bios(self) -> bool:
        return not (self.package or self.file)

    def why_not_for(self, vendor: str) -> str:
        if self.is_the_bios or vendor in self.vendors:
            return ""
        return (
            f"only for {' and '.join(VENDOR_NAMES[each] for each in self.vendors)} CPUs, as its microcode is"
        )

    def __str__(self) -> str:
        return "bios" if self.is_the_bios else str(self.file or f"{self.package} {self.version}")


class Bios(BaseModel):
    version: str = ""
    attributes: dict[str, str] = {}

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in sorted(self.attributes.items())]
        return " ".join(filter(None, [self.version, *settings]))


class Kernel(BaseModel):
    version: str = ""
    """Of one that is installed."""
    files: list[SuppliedFile] = []
    initramfs: SuppliedFile | None = None

    def __str__(self) -> str:
        return self.version or " + ".join(map(str, filter(None, [*self.files, self.initramfs])))


class Share(BaseModel):
    """What a generated config stands for when the cost is split by mitigation."""

    kind: Literal["total", "part", "alternative"]
    """Everything off, one factor off alone, or one factor in a cheaper form."""
    factor: str = ""
    vulnerabilities: list[str] = []
    """Those of the factor, by their names in sysfs."""


class Config(BaseModel):
    preset: PresetName | None = None
    """None also once it is resolved for a host."""
    cmdline: str = ""
    microcode: Microcode | None = None
    bios: Bios | None = None
    kernel: Kernel | None = None
    windows: WindowsSettings | None = None
    expect: dict[str, str] = {}
    """Text that a vulnerability's status must hold, by its name in sysfs."""
    only: list[str] = []
    """Inventory patterns that a host must all match. Each axis can give one."""

    not_for: list[System] = []
    """Where it, or its part of one axis, says nothing, although it does for the other system."""
    share: Share | None = None

    @property
    def bios_version(self) -> str:
        return self.bios.version if self.bios else ""

    @property
    def updates(self) -> set[tuple[str, bool]]:
        """Each that it names, and whether it must be present."""
        return {(each.kb, each.present) for each in self.windows.updates} if self.windows else set()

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
    awaited: list[str] = []
    """The options whose variables the lab has yet to supply."""


class Limits(BaseModel):
    budget_seconds: float | None = None
    precision: float | None = None
    """Half the width of an interval, as a fraction."""
    max_rounds: int


class Variable(BaseModel):
    about: str = ""
    is_missing: bool = False
    places: list[list[str]] = []
    """The first two keys on the way to each of its uses."""

    def is_used_by(self, config: str) -> bool:
        return any(
            place == ["configs", config] or place == ["configs"] or place[0] == "axes"
            for place in self.places
        )

    def is_needed_with(self, configs: set[str]) -> bool:
        return any(place[0] != "configs" for place in self.places) or any(map(self.is_used_by, configs))


class Experiment(BaseModel):
    name: str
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
    configs: dict[str, Config]
    """What a preset or a generated config comes to on a host is in that host's plan."""
    workloads: list[WorkloadUse]
    indices: dict[str, list[str]] = {}
    variables: dict[str, Variable] = {}
