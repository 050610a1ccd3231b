"""Intel's formats: binary updates one after another, and the same words as text in microcode.dat."""

import re
import struct

import numpy as np

from bootmatrix.axes.microcode.updates import Target, Update, iso_date
from bootmatrix.util.archives.damage import DamageError

_HEADER = struct.Struct("<9I12x")
_DEFAULT_DATA_SIZE = 2000
_TABLE_HEADER_SIZE = 20
_TABLE_ENTRY = struct.Struct("<3I")
_WORD = 1 << 32
_DATE = re.compile(r"(199\d|20\d\d)-[01]\d-[0-3]\d")
_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)|/[^\n]*", re.S)
_TEXT_START = re.compile(rb"\s*0x0{7}1,\s*0x[0-9a-f]{8},\s*0x\d{8},", re.I)
_TEXT_WORD = re.compile(rb"0x[0-9a-f]{8}", re.I)


def is_binary(start: bytes) -> bool:
    """There is no magic number, so this goes by the header's version, date and loader version."""
    if len(start) < 12:
        return False
    version, _, date = struct.unpack_from("<3I", start)
    return version == 1 and bool(_DATE.fullmatch(iso_date(date))) and b"\1\0\0\0".startswith(start[20:24])


def is_text(start: bytes) -> bool:
    return bool(_TEXT_START.match(_COMMENT.sub(b" ", start)))


def from_text(text: bytes) -> bytes:
    words = _COMMENT.sub(b" ", text).replace(b",", b" ").split()
    if not all(map(_TEXT_WORD.fullmatch, words)):
        raise DamageError("it has text that is neither a comment nor a 32-bit number")
    return struct.pack(f"<{len(words)}I", *(int(word, 16) for word in words))


def read_update(data: bytes, start: int) -> tuple[list[Update], int]:
    """The update at `start`, and where it ends. It gets the checks that Linux makes."""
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
    targets = tuple(dict.fromkeys([Target(signature, platforms), *further]))
    return [Update("GenuineIntel", targets, revision, iso_date(date), whole)], start + size


def _further_targets(table: bytes, header_sum: int, name: str) -> list[Target]:
    """The extended signature table, through which one update serves several CPUs."""
    if not table:
        return []
    count = int.from_bytes(table[:4], "little")
    if len(table) == _TABLE_HEADER_SIZE + count * _TABLE_ENTRY.size and not _sum(table):
        entries = list(_TABLE_ENTRY.iter_unpack(table[_TABLE_HEADER_SIZE:]))
        if not any((sum(entry) - header_sum) % _WORD for entry in entries):
            return [Target(signature, platforms) for signature, platforms, _ in entries]
    raise DamageError(f"the table of further CPUs in {name} fails its checks")


def _sum(data: bytes) -> int:
    return int(np.frombuffer(data, "<u4").sum(dtype=np.uint64)) % _WORD
