"""A microcode update, and which of several a CPU gets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Vendor = Literal["GenuineIntel", "AuthenticAMD"]

_PLATFORMS = tuple(1 << bit for bit in range(8))


@dataclass(frozen=True, order=True)
class Target:
    signature: int
    platforms: int = 0
    """Intel's mask, with a bit for each kind of socket. An empty one, as on AMD, fits all."""

    def fits(self, signature: int, platform: int) -> bool:
        return signature == self.signature and (not self.platforms or bool(self.platforms & platform))


@dataclass(frozen=True, order=True)
class Update:
    vendor: Vendor
    targets: tuple[Target, ...]
    revision: int
    """Unsigned, as Linux prints and compares it, although Intel's manual calls it signed."""
    date: str
    data: bytes = field(repr=False)
    """Intel's update with its header, or AMD's patch without its container."""
    lowest_bios_revision: int = 0
    """Under a BIOS that loads less, the CPU refuses this update and can fault. Only AMD has such updates."""


def chosen(
    updates: Iterable[Update],
    vendor: str,
    signature: int,
    platform: int | None,
    bios_revision: int | None = None,
) -> list[Update]:
    """The newest update for this CPU. With no `platform`, the newest for each one, oldest first.

    AMD ships two patches for some CPUs, and the newer needs a fixed BIOS. With `bios_revision`, updates
    that need a newer BIOS are left out. Those that are merely older than the BIOS's are not.
    """
    candidates = [
        update
        for update in updates
        if update.vendor == vendor and (bios_revision is None or bios_revision >= update.lowest_bios_revision)
    ]
    newest = set()
    for bit in _PLATFORMS if platform is None else (platform,):
        fitting = [
            update for update in candidates if any(target.fits(signature, bit) for target in update.targets)
        ]
        if fitting:
            newest.add(max(fitting, key=_age))
    return sorted(newest, key=_age)


def _age(update: Update) -> tuple[int, Update]:
    return update.revision, update


def signature(family: int, model: int, stepping: int) -> int:
    """CPUID(1).EAX, from the numbers in /proc/cpuinfo."""
    base_family = min(family, 0xF)
    return (
        (family - base_family) << 20 | (model >> 4) << 16 | base_family << 8 | (model & 0xF) << 4 | stepping
    )


def family_model_stepping(signature: int) -> tuple[int, int, int]:
    family = (signature >> 8 & 0xF) + (signature >> 20 & 0xFF)
    return family, (signature >> 12 & 0xF0) | (signature >> 4 & 0xF), signature & 0xF


def iso_date(word: int) -> str:
    """Both vendors write MMDDYYYY in hexadecimal digits. One of AMD's patches has the day first."""
    month, day = word >> 24, word >> 16 & 0xFF
    if month > 0x12:
        month, day = day, month
    return f"{word & 0xFFFF:04x}-{month:02x}-{day:02x}"
