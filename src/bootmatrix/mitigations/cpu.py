"""The generation of a CPU, from the numbers in /proc/cpuinfo."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import Cpu


@dataclass(frozen=True, order=True)
class Generation:
    order: int
    """It sorts Intel from old to new, then AMD from old to new, then the unknown."""
    name: str


@dataclass(frozen=True)
class _Row:
    name: str
    vendor: str
    family: int
    models: tuple[int, ...]
    steppings: range | None = None

    def holds(self, cpu: Cpu) -> bool:
        # No two vendors use one family number for these CPUs, so a missing vendor does no harm.
        if cpu.vendor not in (self.vendor, "") or cpu.family != self.family or cpu.model not in self.models:
            return False
        return self.steppings is None or (cpu.stepping or 0) in self.steppings


def _intel(name: str, *models: int, steppings: range | None = None, family: int = 6) -> _Row:
    return _Row(name, "GenuineIntel", family, models, steppings)


def _amd(name: str, family: int, *spans: tuple[int, int]) -> _Row:
    models = tuple(model for first, last in spans for model in range(first, last + 1))
    return _Row(name, "AuthenticAMD", family, models)


_ROWS = (
    _intel("Nehalem", 0x1A, 0x1E, 0x1F, 0x2E),
    _intel("Westmere", 0x25, 0x2C, 0x2F),
    _intel("Sandy Bridge", 0x2A, 0x2D),
    _intel("Ivy Bridge", 0x3A, 0x3E),
    _intel("Haswell", 0x3C, 0x3F, 0x45, 0x46),
    _intel("Broadwell", 0x3D, 0x47, 0x4F, 0x56),
    _intel("Skylake", 0x4E, 0x5E),
    _intel("Skylake", 0x55, steppings=range(5)),
    _intel("Kaby Lake", 0x8E, 0x9E, steppings=range(10)),
    _intel("Coffee Lake", 0x8E, steppings=range(10, 11)),
    _intel("Coffee Lake", 0x9E, steppings=range(10, 16)),
    _intel("Cannon Lake", 0x66),
    _intel("Whiskey Lake", 0x8E, steppings=range(11, 16)),
    _intel("Cascade Lake", 0x55, steppings=range(5, 10)),
    _intel("Comet Lake", 0xA5, 0xA6),
    _intel("Cooper Lake", 0x55, steppings=range(10, 16)),
    _intel("Ice Lake", 0x6A, 0x6C, 0x7D, 0x7E),
    _intel("Tiger Lake", 0x8C, 0x8D),
    _intel("Rocket Lake", 0xA7),
    _intel("Alder Lake", 0x97, 0x9A, 0xBE),
    _intel("Raptor Lake", 0xB7, 0xBA, 0xBF),
    _intel("Sapphire Rapids", 0x8F),
    _intel("Emerald Rapids", 0xCF),
    _intel("Meteor Lake", 0xAA, 0xAC),
    _intel("Sierra Forest", 0xAF),
    _intel("Granite Rapids", 0xAD, 0xAE),
    _intel("Lunar Lake", 0xBD),
    _intel("Arrow Lake", 0xB5, 0xC5, 0xC6),
    _intel("Bartlett Lake", 0xD7),
    _intel("Panther Lake", 0xCC),
    _intel("Wildcat Lake", 0xD5),
    _intel("Clearwater Forest", 0xDD),
    _intel("Nova Lake", 0x01, 0x03, family=18),
    _intel("Diamond Rapids", 0x01, family=19),
    _amd("Zen", 0x17, (0x00, 0x07), (0x09, 0x17), (0x19, 0x2F), (0x50, 0x5F)),
    _amd("Zen+", 0x17, (0x08, 0x08), (0x18, 0x18)),
    _amd("Zen 2", 0x17, (0x30, 0x4F), (0x60, 0x7F), (0x90, 0x91), (0xA0, 0xAF)),
    _amd("Zen 3", 0x19, (0x00, 0x0F), (0x20, 0x5F)),
    _amd("Zen 4", 0x19, (0x10, 0x1F), (0x60, 0xAF)),
    _amd("Zen 5", 0x1A, (0x00, 0x2F), (0x40, 0x4F), (0x60, 0x7F), (0xD0, 0xD7)),
    _amd("Zen 6", 0x1A, (0x50, 0x5F), (0x80, 0xAF), (0xC0, 0xCF), (0xD8, 0xEF)),
)
_NAMES = list(dict.fromkeys(row.name for row in _ROWS))
UNKNOWN_ORDER = len(_NAMES)


def generation(cpu: Cpu) -> Generation:
    """A CPU that is not in the table comes last, under the name that it gives itself."""
    for row in _ROWS:
        if row.holds(cpu):
            return Generation(_NAMES.index(row.name), row.name)
    if cpu.name or cpu.family is None:
        return Generation(UNKNOWN_ORDER, cpu.name or "unknown")
    return Generation(UNKNOWN_ORDER, f"{cpu.vendor} family {cpu.family} model {cpu.model}".strip())


VENDOR_NAMES = {"GenuineIntel": "Intel", "AuthenticAMD": "AMD"}
