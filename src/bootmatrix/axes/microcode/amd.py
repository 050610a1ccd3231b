"""AMD's container: a table from CPU signatures to equivalence ids, then patches that each name an id."""

import struct
from collections.abc import Sequence

from bootmatrix.axes.microcode.amd_signing import lowest_bios_revision
from bootmatrix.axes.microcode.updates import Target, Update, iso_date, signature
from bootmatrix.util.archives.damage import DamageError

_MAGIC = b"DMA\0"
_SECTION = struct.Struct("<II")
_TABLE, _PATCH = 0, 1
_TABLE_ENTRY = struct.Struct("<I8xH2x")
_PATCH_HEADER = struct.Struct("<II4xIQH38x")
_FIRST_ZEN_FAMILY = 0x17


def is_container(start: bytes) -> bool:
    return start.startswith(_MAGIC) and bytes(4).startswith(start[4:8])


def read_container(data: bytes, start: int) -> tuple[list[Update], int]:
    """The container at `start`, and where it ends. AMD's patches have no checksum that Linux could check."""
    table, end = _section(data, start + len(_MAGIC))
    if not table or len(table) % _TABLE_ENTRY.size:
        raise DamageError("the size of its table of CPUs is impossible")
    equivalents: dict[int, int] = {}
    for cpu, equivalent in _TABLE_ENTRY.iter_unpack(table):
        if cpu:
            equivalents.setdefault(cpu, equivalent)
    patches = []
    while data.startswith(_PATCH.to_bytes(4, "little"), end) and not _is_intel(data, end):
        patch, end = _section(data, end)
        patches.append(_update(patch, equivalents))
    if not patches:
        raise DamageError("no patch follows its table of CPUs")
    return [patch for patch in patches if patch.targets], end


def _is_intel(data: bytes, start: int) -> bool:
    """An Intel header begins with the same word as a patch section. Its loader version tells it apart."""
    return data.startswith(b"\1\0\0\0", start + 20)


def _section(data: bytes, start: int) -> tuple[bytes, int]:
    body = start + _SECTION.size
    end = body + int.from_bytes(data[start + 4 : body], "little")
    if end > len(data):
        raise EOFError
    return data[body:end], end


def _update(patch: bytes, equivalents: dict[int, int]) -> Update:
    if len(patch) < _PATCH_HEADER.size:
        raise DamageError("a patch is shorter than its header")
    date, revision, stated_lowest, chipset, equivalent = _PATCH_HEADER.unpack_from(patch)
    if chipset:
        # Linux loads no patch that is tied to a chipset.
        cpus = []
    elif 0xF + (equivalent >> 12) >= _FIRST_ZEN_FAMILY:
        cpus = [_zen_signature(revision)]
    else:
        cpus = sorted(cpu for cpu, its_id in equivalents.items() if its_id == equivalent)
    lowest = lowest_bios_revision(revision, stated_lowest)
    return Update("AuthenticAMD", tuple(map(Target, cpus)), revision, iso_date(date), patch, lowest)


def _zen_signature(revision: int) -> int:
    """From Zen on, a patch's revision spells out its CPU, and Linux goes by that and not by the table."""
    model = (revision >> 16 & 0xF0) | (revision >> 12 & 0xF)
    return signature(0xF + (revision >> 24), model, revision >> 8 & 0xF)


def container(updates: Sequence[Update]) -> bytes:
    """Older kernels need the table on Zen too. Of the patches that fit, Linux takes the last."""
    entries = {
        (target.signature, _PATCH_HEADER.unpack_from(update.data)[-1])
        for update in updates
        for target in update.targets
    }
    table = b"".join(_TABLE_ENTRY.pack(*entry) for entry in [*sorted(entries), (0, 0)])
    patches = [update.data for update in sorted(updates, key=lambda update: update.revision)]
    sections = [(_TABLE, table), *((_PATCH, patch) for patch in patches)]
    return _MAGIC + b"".join(_SECTION.pack(kind, len(body)) + body for kind, body in sections)
