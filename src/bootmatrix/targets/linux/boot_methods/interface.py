"""What every boot loader's module provides: `inspect(facts, state)`, which gives an Inspection or None."""

from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles

STILL_ARMED = "still-armed"
COULD_NOT_START = "could-not-start"
_LEAST_FREE_KIB = 1024


class BootMethod(Protocol):
    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        """Make the next boot, and only that one, load these files, or else the running kernel's."""

    def disarm_script(self) -> str:
        """Undo that. The section `loader` tells STILL_ARMED and COULD_NOT_START."""


_Loader_co = TypeVar("_Loader_co", bound=BootMethod, covariant=True)


@dataclass(frozen=True)
class Inspection(Generic[_Loader_co]):
    title: str
    loader: _Loader_co | None
    findings: list[Finding] = field(default_factory=list)


def space_findings(facts: Sections, folder: str) -> list[Finding]:
    if not facts[f"writable {folder}"]:
        return [Finding(check="boot_space", problem=f"{folder} is read-only", remedy="Mount it read-write.")]
    free = facts[f"free_kib {folder}"]
    if free.isdecimal() and int(free) < _LEAST_FREE_KIB:
        problem = f"{folder} is full, with {free} KiB free"
        return [Finding(check="boot_space", problem=problem, remedy="Remove an old kernel.")]
    return []


def no_entry(problem: str) -> Finding:
    return Finding(check="entry", problem=problem, remedy="Reboot the host into its default entry first.")


def pending_boot(entry: str, undo: str) -> Finding:
    problem = f"someone has asked for the entry '{entry}' at the next boot"
    return Finding(check="pending_boot", problem=problem, remedy=f"Reboot the host, or run: {undo}")
