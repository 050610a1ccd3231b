"""Microcode updates in Intel's and AMD's formats, which one a CPU gets, and the image that loads it."""

import re
import stat
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bootmatrix.util.archives import cpio
from bootmatrix.util.archives.streams import DamageError

Vendor = Literal["GenuineIntel", "AuthenticAMD"]

_PLATFORMS = tuple(1 << bit for bit in range(8))


@dataclass(frozen=True, order=True)
class CpuMatch:
    signature: int
    platforms: int = 0
    """Intel's mask has a bit for each kind of socket. An empty one, as on AMD, fits all."""

    def fits(self, signature: int, platform: int) -> bool:
        return signature == self.signature and (not self.platforms or bool(self.platforms & platform))


@dataclass(frozen=True, order=True)
class Update:
    vendor: Vendor
    targets: tuple[CpuMatch, ...]
    revision: int
    """It is unsigned, as Linux prints and compares it, although Intel's manual calls it signed."""
    date: str
    data: bytes = field(repr=False)
    """This is Intel's update with its header, or AMD's patch without its container."""
    lowest_bios_revision: int = 0
    """Under a BIOS that loads less, the CPU refuses this update and can fault. Only AMD has such updates."""


def chosen(
    updates: Iterable[Update],
    vendor: str,
    signature: int,
    platform: int | None,
    bios_revision: int | None = None,
) -> list[Update]:
    """Returns the newest update for this CPU. With no `platform`, the newest for each one, oldest first.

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
    """Returns CPUID(1).EAX, from the numbers in /proc/cpuinfo."""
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


# Intel's formats are binary updates one after another, and the same words as text in microcode.dat.
_HEADER = struct.Struct("<9I12x")
_DEFAULT_DATA_SIZE = 2000
_TABLE_HEADER_SIZE = 20
_TABLE_ENTRY = struct.Struct("<3I")
_WORD = 1 << 32
_DATE = re.compile(r"(199\d|20\d\d)-[01]\d-[0-3]\d")
_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)|/[^\n]*", re.S)
_TEXT_START = re.compile(rb"\s*0x0{7}1,\s*0x[0-9a-f]{8},\s*0x\d{8},", re.I)
_TEXT_WORD = re.compile(rb"0x[0-9a-f]{8}", re.I)


def is_intel_binary(start: bytes) -> bool:
    """There is no magic number, so this goes by the header's version, date and loader version."""
    if len(start) < 12:
        return False
    version, _, date = struct.unpack_from("<3I", start)
    return version == 1 and bool(_DATE.fullmatch(iso_date(date))) and b"\1\0\0\0".startswith(start[20:24])


def is_intel_text(start: bytes) -> bool:
    return bool(_TEXT_START.match(_COMMENT.sub(b" ", start)))


def intel_from_text(text: bytes) -> bytes:
    words = _COMMENT.sub(b" ", text).replace(b",", b" ").split()
    if not all(map(_TEXT_WORD.fullmatch, words)):
        raise DamageError("it has text that is neither a comment nor a 32-bit number")
    return struct.pack(f"<{len(words)}I", *(int(word, 16) for word in words))


def read_intel_update(data: bytes, start: int) -> tuple[list[Update], int]:
    """Returns the update at `start`, and where it ends. It gets the checks that Linux makes."""
    if len(data) < start + _HEADER.size:
        raise EOFError
    _, revision, date, signature, checksum, _, platforms, data_size, size = _HEADER.unpack_from(data, start)
    if not data_size:
        data_size, size = _DEFAULT_DATA_SIZE, _HEADER.size + _DEFAULT_DATA_SIZE
    name = f"revision {revision:#x} for CPU {signature:#x}"
    table_start = _HEADER.size + data_size
    if size < table_start or data_size % 4:
        raise DamageError(f"the sizes of {name} are impossible")
    whole = data[start : start + size]
    if len(whole) < size:
        raise DamageError(f"{name} has {len(whole)} of its {size} bytes")
    if _sum(whole[:table_start]):
        raise DamageError(f"{name} fails its checksum")
    further = _further_targets(whole[table_start:], signature + platforms + checksum, name)
    targets = tuple(dict.fromkeys([CpuMatch(signature, platforms), *further]))
    return [Update("GenuineIntel", targets, revision, iso_date(date), whole)], start + size


def _further_targets(table: bytes, header_sum: int, name: str) -> list[CpuMatch]:
    """Reads the extended signature table, through which one update serves several CPUs."""
    if not table:
        return []
    count = int.from_bytes(table[:4], "little")
    if len(table) == _TABLE_HEADER_SIZE + count * _TABLE_ENTRY.size and not _sum(table):
        entries = list(_TABLE_ENTRY.iter_unpack(table[_TABLE_HEADER_SIZE:]))
        if not any((sum(entry) - header_sum) % _WORD for entry in entries):
            return [CpuMatch(signature, platforms) for signature, platforms, _ in entries]
    raise DamageError(f"the table of further CPUs in {name} fails its checks")


def _sum(data: bytes) -> int:
    return sum(struct.unpack(f"<{len(data) // 4}I", data)) % _WORD


# Newer Zen patches need a BIOS with the 2025 fix to microcode signing (AMD-SB-7033, "EntrySign").
# For each CPU, the last revision that Linux counts as signed in the old way. All but a revision's
# last byte names the CPU.
# fmt: off
_LAST_BEFORE_THE_FIX = {revision >> 8: revision for revision in (
    0x8001277, 0x800820F, 0x830107C, 0x860010E, 0x8608108, 0x8701034, 0x8A0000A,
    0xA00107A, 0xA0011DA, 0xA001243, 0xA00820E, 0xA101153, 0xA10124E, 0xA108109, 0xA20102F, 0xA201212,
    0xA404109, 0xA500013, 0xA60120A, 0xA704109, 0xA705208, 0xA708009, 0xA70C009, 0xAA00116, 0xAA00218,
    0xB002146, 0xB008111, 0xB101046, 0xB204031, 0xB404031, 0xB404101, 0xB600031, 0xB608031, 0xB700031,
)}
# fmt: on


def lowest_bios_revision(revision: int, stated: int) -> int:
    """Returns 0 if any will do. `stated` is the header's fourth word: a minimum, or once a checksum."""
    minimum = stated if stated >> 8 == revision >> 8 else 0
    last_old = _LAST_BEFORE_THE_FIX.get(revision >> 8, revision)
    return max(minimum, last_old + 1 if revision > last_old else 0)


# AMD's container is a table from CPU signatures to equivalence ids, then patches that each name an id.
_MAGIC = b"DMA\0"
_SECTION = struct.Struct("<II")
_TABLE, _PATCH = 0, 1
_CPU_ENTRY = struct.Struct("<I8xH2x")
_PATCH_HEADER = struct.Struct("<II4xIQH38x")
_FIRST_ZEN_FAMILY = 0x17


def is_amd_container(start: bytes) -> bool:
    return start.startswith(_MAGIC) and bytes(4).startswith(start[4:8])


def read_amd_container(data: bytes, start: int) -> tuple[list[Update], int]:
    """Returns the container at `start`, and its end. AMD's patches have no checksum for Linux to check."""
    table, end = _section(data, start + len(_MAGIC))
    if not table or len(table) % _CPU_ENTRY.size:
        raise DamageError("the size of its table of CPUs is impossible")
    equivalents: dict[int, int] = {}
    for cpu, equivalent in _CPU_ENTRY.iter_unpack(table):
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
    return Update("AuthenticAMD", tuple(map(CpuMatch, cpus)), revision, iso_date(date), patch, lowest)


def _zen_signature(revision: int) -> int:
    """From Zen on, a patch's revision spells out its CPU, and Linux goes by that and not by the table."""
    model = (revision >> 16 & 0xF0) | (revision >> 12 & 0xF)
    return signature(0xF + (revision >> 24), model, revision >> 8 & 0xF)


def amd_container(updates: Sequence[Update]) -> bytes:
    """Older kernels need the table on Zen too. Of the patches that fit, Linux takes the last."""
    entries = {
        (target.signature, _PATCH_HEADER.unpack_from(update.data)[-1])
        for update in updates
        for target in update.targets
    }
    table = b"".join(_CPU_ENTRY.pack(*entry) for entry in [*sorted(entries), (0, 0)])
    patches = [update.data for update in sorted(updates, key=lambda update: update.revision)]
    sections = [(_TABLE, table), *((_PATCH, patch) for patch in patches)]
    return _MAGIC + b"".join(_SECTION.pack(kind, len(body)) + body for kind, body in sections)


_FOLDERS = ("kernel", "kernel/x86", "kernel/x86/microcode")
_ALIGNMENT = 16
_BLOCK = 512


def early_image(updates: Sequence[Update]) -> bytes:
    """The same updates give the same bytes, in whatever order they come."""
    ordered = sorted(set(updates))
    if len({update.vendor for update in ordered}) != 1:
        raise ValueError("an early image takes one or more updates, all of one vendor")
    vendor = ordered[0].vendor
    is_amd = vendor == "AuthenticAMD"
    data = amd_container(ordered) if is_amd else b"".join(update.data for update in ordered)
    image = b"".join(cpio.entry(name, stat.S_IFDIR | 0o755, inode) for inode, name in enumerate(_FOLDERS, 1))
    name = f"{_FOLDERS[-1]}/{vendor}.bin"
    # Intel CPUs read the update where it lies, and only from a 16-byte boundary. cpio aligns to 4.
    name_size = len(name) + 1
    name_size += -(len(image) + cpio.HEADER_SIZE + name_size) % _ALIGNMENT
    image += cpio.entry(name, stat.S_IFREG | 0o644, len(_FOLDERS) + 1, data, name_size=name_size)
    image += cpio.entry(cpio.TRAILER, 0, 0)
    return image + bytes(-len(image) % _BLOCK)
