"""What a host would get from a source of microcode."""

from bootmatrix.axes.microcode.keys import Microcode
from bootmatrix.axes.microcode.packages import fetch_package
from bootmatrix.axes.microcode.sources import Source, read_source
from bootmatrix.axes.microcode.updates import Update, chosen, signature
from bootmatrix.mitigations.observed import Cpu
from bootmatrix.util.errors import InputError


def source_of(microcode: Microcode) -> Source:
    if microcode.file is None:
        return read_source(fetch_package(microcode.package, microcode.version))
    source = read_source(microcode.file.path)
    if source.sha256 != microcode.file.sha256:
        raise InputError(f"{microcode.file.path} has changed since the sweep began. Put it back as it was.")
    return source


def updates_for(source: Source, cpu: Cpu, platform: int | None, floor: int | None = None) -> list[Update]:
    if cpu.family is None or cpu.model is None or cpu.stepping is None:
        return []
    return chosen(source.updates, cpu.vendor, signature(cpu.family, cpu.model, cpu.stepping), platform, floor)


def cpu_id(cpu: Cpu) -> str:
    """As Intel names its files."""
    return "-".join("??" if part is None else f"{part:02x}" for part in (cpu.family, cpu.model, cpu.stepping))


def in_hex(revisions: list[int], joint: str = " or ") -> str:
    return joint.join(f"{revision:#x}" for revision in revisions)
