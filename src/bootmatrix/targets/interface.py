"""What a sweep needs of an operating system, and what passes between the two."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from pydantic import BaseModel

from bootmatrix.host.claims import Holder
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import run_with_retries
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import QUIET_PERCENT, ObservedState
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles

START_UP_SECONDS = 300


@dataclass
class NextBoot:
    """What the axes have asked of one test boot. Each target takes the fields that its system has."""

    token: str
    arguments: list[str] = field(default_factory=list)
    dropped_arguments: list[str] = field(default_factory=list)
    """The host's own arguments that this boot goes without."""
    kernel: BootFiles | None = None
    early_image: str = ""
    after_start: str = ""
    """A script that runs once start-up is over, and only in this boot."""
    readings: str = ""
    """A script that runs once the host is quiet. Its sections come back in the arrival."""
    windows: WindowsSettings = field(default_factory=WindowsSettings)


@dataclass
class Arrival:
    """What came of a restart."""

    state: ObservedState | None = None
    """It is None unless the test boot itself came up."""
    sections: Sections = field(default_factory=Sections)
    failure: str = ""
    problems: list[str] = field(default_factory=list)
    """Any of these rejects the boot."""
    recovery: str = ""
    console: str = ""
    notes: list[str] = field(default_factory=list)
    unsafe: str = ""
    """Why no other test boot may follow on this host."""


@dataclass(frozen=True)
class Survey:
    """What was found on a host without changing it."""

    findings: list[Finding]
    state: ObservedState | None = None
    """It is None if the host could not be, or must not be, looked at."""
    target: "Target | None" = None
    in_test_boot: bool = False
    loader_title: str = ""
    kernels: list[str] = field(default_factory=list)
    recovery: list[str] = field(default_factory=list)
    """The ways in which the host can come back by itself."""
    holder: Holder | None = None
    ignored: list[Finding] = field(default_factory=list)

    @property
    def is_unreachable(self) -> bool:
        return any(finding.check == "connection" for finding in self.findings)


class Target(BaseModel, ABC):
    """An operating system on one host. One that no survey has filled in can still send its host home."""

    home: ObservedState = ObservedState()

    home_name: ClassVar[str]
    at_home: ClassVar[str]
    back_home: ClassVar[str]
    administrator: ClassVar[str]
    privilege_remedy: ClassVar[str]
    ping_module: ClassVar[str]

    @abstractmethod
    def survey_script(self) -> str: ...

    @abstractmethod
    def read_survey(self, host: Host, facts: Sections) -> Survey:
        """Returns the survey, with a target that knows this host."""

    @abstractmethod
    def depart(self, host: Host) -> None:
        """Makes a host that is claimed and home ready for its first test boot."""

    @abstractmethod
    def cmdline(self, boot: NextBoot) -> str:
        """Returns all that the kernel is given in this boot."""

    @abstractmethod
    def restart(self, host: Host, boot: NextBoot) -> Arrival:
        """Restarts the host into one test boot, and observes it."""

    @abstractmethod
    def live_script(self) -> str:
        """Returns a script that prints the part of the state that can change without a restart."""

    @abstractmethod
    def live_changes(
        self, proved: ObservedState, now: Sections, asked: str, expect: dict[str, str]
    ) -> list[str]:
        """Compares what `live_script` printed with a boot that was proved for the arguments `asked`."""

    @abstractmethod
    def go_home(self, host: Host) -> bool:
        """Returns only when the host is seen to be home, and says whether that took a restart."""


def release(host: Host) -> None:
    """Takes away the test boots' files, the dead-man timer and the claim. The host must be home."""
    text = host.script("placed_remove") + host.script("dead_man_remove") + host.script("claim_release")
    run_with_retries(host, text, "release the host")


def settle_script(host: Host) -> str:
    return host.script(
        "settle",
        settle_seconds=host.settings.settle_seconds,
        quiet_seconds=host.settings.quiet_seconds,
        quiet_percent=QUIET_PERCENT,
    )


def longest_settling(host: Host) -> int:
    return host.settings.settle_seconds + 2 * host.settings.quiet_seconds


def read_load(sections: Sections) -> int | None:
    text = sections["load"].strip()
    return max(int(text), 0) if text.removeprefix("-").isdecimal() else None
