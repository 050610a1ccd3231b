"""What a rehearsal needs of an operating system: faults that one rung of recovery should end."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from bootmatrix.host.host import Host


@dataclass(frozen=True)
class Guards:
    """Holds what is really armed in a test boot, which the host's own settings may have changed."""

    watchdog_seconds: int = 0
    is_software_watchdog: bool = False
    panic_seconds: int | None = None
    """It is None if the host stays down after a panic."""
    can_stall: bool = False


@dataclass(frozen=True)
class Aftermath:
    """Holds what the boot after a fault knows of it."""

    uptime: float = 0
    stalled_seconds: int | None = None
    """The host ran for so long after a stall began. It is None if the stall ended before the boot did."""


class Drills(ABC):
    """A system that can neither stall nor panic on request needs only `flush`."""

    @abstractmethod
    def flush(self, host: Host) -> None:
        """Writes all that is cached to the disks."""

    def arguments(self, cmdline: str, *, with_watchdog: bool) -> tuple[list[str], list[str]]:
        """Returns the arguments that a drill's boot gets, and those of `cmdline` that it goes without."""
        return [], []

    def guards(self, host: Host, watchdog_wait: int) -> Guards:
        """Waits up to so many seconds for the watchdog to be armed."""
        return Guards()

    def stall(self, host: Host, seconds: int) -> None:
        """For a while, the host feeds no watchdog and obeys no request to shut down. Disks stay synced."""
        raise NotImplementedError

    def panic(self, host: Host) -> None:
        """Syncs the disks, and has the kernel panic just after this call."""
        raise NotImplementedError

    def aftermath(self, host: Host) -> Aftermath:
        return Aftermath()
