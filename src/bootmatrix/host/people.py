"""People on a host: their work, which no reboot of ours may end."""

from dataclasses import dataclass, replace
from typing import Self

from bootmatrix.host.findings import Finding
from bootmatrix.host.host import Host
from bootmatrix.host.shell import Sections
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

_MOST_NAMED = 8


class BusyError(BootmatrixError):
    """A reboot would harm something that runs on the host."""


@dataclass(frozen=True)
class InUse:
    work: list[str]
    inhibitors: list[str]
    """A package manager, or the holder of a shutdown lock. It ends by itself, and is never overruled."""

    @classmethod
    def read(cls, host: Host, sections: Sections) -> Self:
        """Reads what the script `busy` printed, less what this host's settings pass over."""
        return cls(read_work(sections) if spares_work(host) else [], _lines(sections["inhibitors"]))

    def __bool__(self) -> bool:
        return bool(self.work or self.inhibitors)

    def __str__(self) -> str:
        if self.inhibitors:
            return f"a reboot is blocked by {_named(self.inhibitors)}"
        return f"someone's work is running: {_named(self.work)}"


def read_work(sections: Sections) -> list[str]:
    return _lines(sections["work"])


def busy(facts: Sections) -> list[Finding]:
    work = read_work(facts)
    remedy = "A reboot would end it. Wait for it, or ask its owner."
    return [Finding("busy", str(InUse(work, [])), remedy)] if work else []


def spares_work(host: Host) -> bool:
    return "busy" not in host.settings.ignore


def forced(host: Host) -> Host:
    """Returns the host with reboots that end people's work."""
    settings = host.settings.model_copy(update={"ignore": [*host.settings.ignore, "busy"]})
    return replace(host, settings=settings)


def guard_script(host: Host) -> str:
    """Returns a script that fails if the host is in use, so that nothing after it runs."""
    return host.script("busy") + host.script("unless_busy", spares_work=int(spares_work(host)))


def _lines(text: str) -> list[str]:
    return [printable(line.strip()) for line in text.split("\n") if line.strip()]


def _named(things: list[str]) -> str:
    more = len(things) - _MOST_NAMED
    return ", ".join(things[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
