"""A host that is about to leave its default entry."""

from collections.abc import Collection

from pydantic import BaseModel

from bootmatrix.experiment.model import Bios, Config
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import run_script, script
from bootmatrix.mitigations.linux.cmdline import split_words, token_of
from bootmatrix.mitigations.linux.timers import TIMER_MASKS
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.sweep.fitting import Fitting, ReadyMicrocode
from bootmatrix.targets.home import go_home
from bootmatrix.targets.linux import dead_man
from bootmatrix.targets.linux.boot_methods.boot_files import Kernels
from bootmatrix.targets.linux.boot_methods.detect import KnownLoader
from bootmatrix.targets.linux.cmdline import build_cmdline, safety_arguments
from bootmatrix.targets.survey import Survey, survey
from bootmatrix.targets.windows.note import WindowsNote
from bootmatrix.util.errors import BootmatrixError


class NotReadyError(BootmatrixError):
    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        lines = [str(finding) for finding in findings]
        several = "".join(f"\n  - {line}" for line in lines)
        super().__init__(f"not ready: {lines[0]}" if len(lines) == 1 else f"not ready:{several}")


class Departure(BaseModel):
    home: ObservedState
    loader: KnownLoader | None = None
    """None on Windows."""
    safety: list[str] = []
    has_systemd: bool = False
    original_windows: WindowsNote | None = None
    builds: dict[str, str] = {}
    """Windows' build, by the updates that were switched."""
    fittings: dict[str, Fitting] = {}
    """By config."""
    microcode: dict[str, ReadyMicrocode] = {}
    floors: dict[str, int] = {}
    original_bios: Bios | None = None
    """None if the BIOS is left alone."""
    declined: list[Bios] = []
    """The changes by hand that were skipped."""
    is_attended: bool = True
    """False once nobody has come to make one."""

    @property
    def linux_loader(self) -> KnownLoader:
        if self.loader is None:
            raise BootmatrixError("the host has no boot loader that bootmatrix drives")
        return self.loader

    @property
    def kernels(self) -> Kernels:
        if self.loader is None or self.loader.kernels is None:
            raise BootmatrixError("the running kernel's file was not found, so nothing can be put beside it")
        return self.loader.kernels

    @property
    def possible_configs(self) -> list[str]:
        return [name for name, fitting in self.fittings.items() if not fitting.obstacle]

    def bios_version_of(self, config: Config) -> str:
        own = self.original_bios.version if self.original_bios else self.home.bios
        return (config.bios or Bios()).version or own

    def cmdline(self, arguments: list[str], token: str, without: Collection[str] = ()) -> str:
        """Always built from the default entry's line, so that nothing piles up from boot to boot."""
        home = " ".join(word for word in split_words(self.home.cmdline) if word not in without)
        return build_cmdline(home, [*self.safety, *arguments], token, TIMER_MASKS if self.has_systemd else ())


def departure_of(host: Host, found: Survey) -> Departure | None:
    if found.state and host.is_windows:
        return Departure(home=found.state)
    if found.state is None or found.loader is None:
        return None
    watchdog_seconds = host.settings.watchdog_seconds if found.watchdog and found.has_systemd else 0
    safety = safety_arguments(host.settings.panic_seconds, watchdog_seconds)
    return Departure(home=found.state, loader=found.loader, safety=safety, has_systemd=found.has_systemd)


def depart_from_home(host: Host, departure: Departure) -> Departure:
    """Undo what a dead sweep or a hold left, and set the dead-man timer. The host must be claimed."""
    # A host that was surveyed in a test boot may since have come home by itself.
    if go_home(host, departure.loader) or token_of(departure.home.cmdline) is not None:
        found = survey(host)
        at_home = departure_of(host, found)
        if found.findings or at_home is None:
            raise NotReadyError(found.findings)
        departure = at_home
    if not host.is_windows:
        timer = dead_man.install_script(host.settings.dead_man_seconds) if departure.has_systemd else ""
        run_script(host.shell, script("placed_remove") + timer, SCRIPT_SECONDS, "install the dead-man timer")
    return departure
