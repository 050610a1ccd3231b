"""What a sweep needs of an operating system, and what passes between the two."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from bootmatrix.host.claims import Holder
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import Host, MakeScript
from bootmatrix.host.recovery import Return, run_with_retries
from bootmatrix.host.shell import Sections, Shell
from bootmatrix.mitigations.observed import QUIET_PERCENT, ObservedState
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.drills import Drills
from bootmatrix.targets.linux.boot_methods.interface import BootFiles
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError

START_UP_SECONDS = 300
FOR_START_UP = "for it to finish its start-up and fall quiet"


@dataclass
class NextBoot:
    """Holds what the axes ask of one test boot. Each target takes the fields that its system has."""

    token: str
    arguments: list[str] = field(default_factory=list)
    dropped_arguments: list[str] = field(default_factory=list)
    """The boot goes without these of the host's own arguments."""
    kernel: BootFiles | None = None
    early_image: str = ""
    after_start: str = ""
    """This script runs once start-up is over, and only in this boot."""
    readings: str = ""
    """This script runs once the host is quiet. Its sections come back in the arrival."""
    windows: WindowsSettings = field(default_factory=WindowsSettings)


@dataclass
class Arrival:
    """Holds what came of a restart."""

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
    """It says why no other test boot may follow on this host."""


@dataclass(frozen=True)
class Survey:
    """Holds what was found on a host without changing it."""

    findings: list[Finding]
    state: ObservedState | None = None
    """It is None if the host could not be, or must not be, looked at."""
    target: "Target | None" = None
    in_test_boot: bool = False
    loader_title: str = ""
    secure_boot: bool = False
    lockdown: str = ""
    kernels: list[str] = field(default_factory=list)
    recovery: list[str] = field(default_factory=list)
    """The host can come back by itself in these ways."""
    holder: Holder | None = None
    ignored: list[Finding] = field(default_factory=list)

    @property
    def is_unreachable(self) -> bool:
        return any(finding.check == "connection" for finding in self.findings)


class WorkloadError(BootmatrixError):
    """The workload gave no samples that can be trusted."""


@dataclass(frozen=True)
class Delivery:
    """Holds a workload's files on their way to a host."""

    files: list[str]
    """The program comes first, and then what it needs beside it."""
    origin: str
    """It holds the checksums of what the files are made from."""
    fetch: Callable[[], dict[str, Path]]
    """It returns the files by name, and is called only if the host lacks them."""
    folder: str = ""
    """They go to this folder on the host, and by default among our programs."""

    @classmethod
    def of(cls, files: dict[str, Path]) -> Self:
        return cls(list(files), " ".join(map(sha256_of, files.values())), lambda: files)


@dataclass(frozen=True)
class Installed:
    changed: bool
    version: str
    """It differs whenever the tool does."""


@dataclass(frozen=True)
class Toolchain:
    """Tells the controller how to build a C program for a target."""

    title: str
    compilers: tuple[str, ...]
    debian_packages: str
    flags: tuple[str, ...] = ()
    suffix: str = ""


class Target(BaseModel, ABC):
    """A target is one host's operating system. Even without a survey, it can send its host home."""

    home: ObservedState = ObservedState()

    home_name: ClassVar[str]
    at_home: ClassVar[str]
    back_home: ClassVar[str]
    administrator: ClassVar[str]
    privilege_remedy: ClassVar[str]
    ping_module: ClassVar[str]
    self_reset_cause: ClassVar[str]
    script: ClassVar[MakeScript]
    script_options: ClassVar[tuple[str, ...]]
    """The first of these options that the workload `command` is given says what runs on this system."""
    script_argument: ClassVar[str]
    """This argument of the action `measure` names the script for this system."""
    source_arguments: ClassVar[tuple[str, ...]]
    """The first of these that the action `program` is given names the C file for this system."""
    takes_programs: ClassVar[bool]
    """It is False where others' programs come as packages, and not through the action `tool`."""
    toolchain: ClassVar[Toolchain]
    drills: ClassVar[Drills]
    extra_run_seconds: ClassVar[int]
    """One run of a workload may take this much beyond its time limit."""

    @abstractmethod
    def observe(self, host: Host) -> ObservedState:
        """Reads the host's state. It changes nothing, and on Linux needs no privilege."""

    @abstractmethod
    def survey_script(self) -> str: ...

    @abstractmethod
    def read_survey(self, host: Host, facts: Sections) -> Survey:
        """Returns the survey, with a target that knows this host."""

    @abstractmethod
    def visitors(self, sections: Sections) -> list[str]:
        """Reads from the script `logins` who is logged in, or is known to have been in this boot."""

    @abstractmethod
    def prepare(self, host: Host) -> None:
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

    @abstractmethod
    def install_files(self, shell: Shell, delivery: Delivery, role: str, machine: str = "") -> Installed:
        """Puts files where scripts find them by name. With a `machine`, they suit only that architecture."""

    @abstractmethod
    def install_script(self, shell: Shell, name: str, content: bytes) -> tuple[Installed, str]:
        """Also returns the command that runs it. The script is removed when the host is released."""

    @abstractmethod
    def runs_script(self, role_script: str, environment: dict[str, str], **variables: str | int) -> str:
        """Returns the script that does a workload's warm-up and all its timed runs."""

    def install_packages(
        self, shell: Shell, names: list[str], by_manager: dict[str, Any]
    ) -> Installed | None:
        """Returns None on a system that has no package manager."""
        return None

    def install_perf(self, shell: Shell) -> None:
        raise BootmatrixError("perf runs only on Linux")

    def work_directory(self, usual: str, windows_folder: object) -> str:
        """Returns the folder to work in. The second is the value of a role's `windows_folder_option`."""
        return usual

    def firmware_attributes(self, host: Host) -> str:
        """Returns the BIOS attributes that the system itself can read, as NAME=VALUE lines."""
        return ""


@contextmanager
def script_delivery(name: str, content: bytes, folder_for: Callable[[str], str]) -> Iterator[Delivery]:
    """Each script has a folder named after its checksum, and a name that needs no quoting."""
    with tempfile.TemporaryDirectory() as here:
        file = Path(here, re.sub(r"[^A-Za-z0-9_.-]", "_", name)[-100:])
        file.write_bytes(content)
        delivery = Delivery.of({file.name: file})
        yield replace(delivery, folder=folder_for(delivery.origin[:12]))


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


def how_it_returned(back: Return, dead_man_fired: bool, self_reset_cause: str) -> tuple[str, str]:
    """Returns the means of recovery that ended a test boot, and what that says about the cause."""
    if back.reset_by:
        return back.reset_by, f"{back.silence}, and was reset by {back.reset_by}"
    if dead_man_fired:
        return "dead_man", "the test boot came up but could not be reached, so its dead-man timer rebooted it"
    return "self_reset", self_reset_cause


def tool_cache(checksum: str) -> Path:
    """Returns the controller's folder for a downloaded package, and for what is made of it."""
    return cache_folder() / "tools" / checksum.lower()
