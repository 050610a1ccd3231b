"""The "newc" cpio format, which RPM payloads and initramfs images have."""

import io
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from bootmatrix.util.archives.members import File, Folder, Link, Member
from bootmatrix.util.archives.streams import DamageError, drain, exactly, part

HEADER_SIZE = 110
TRAILER = "TRAILER!!!"
_HEADER = re.compile(rb"07070[12][0-9A-Fa-f]{104}")
_LONGEST_PATH = 4096


def is_cpio(start: bytes) -> bool:
    return start.startswith((b"070701", b"070702"))


def members(stream: IO[bytes]) -> Iterator[Member]:
    """Yields the members up to the first trailer."""
    # Of several names for one file, only the last comes with the content.
    waiting: dict[tuple[int, ...], list[str]] = defaultdict(list)
    while True:
        header = exactly(stream, HEADER_SIZE)
        if not _HEADER.fullmatch(header):
            raise DamageError("a cpio header is malformed")
        inode, mode, _, _, links, _, size, major, minor, _, _, name_size, _ = (
            int(header[at : at + 8], 16) for at in range(6, HEADER_SIZE, 8)
        )
        name = _path(stream, name_size)
        exactly(stream, -(HEADER_SIZE + name_size) % 4)
        if name == TRAILER:
            break
        content = part(stream, size)
        if stat.S_ISDIR(mode):
            yield Folder(name)
        elif stat.S_ISLNK(mode):
            yield Link(name, _path(content, size), hard=False)
        elif stat.S_ISREG(mode) and links > 1 and not size:
            waiting[inode, major, minor].append(name)
        elif stat.S_ISREG(mode):
            yield File(name, mode, content)
            yield from (Link(other, name, hard=True) for other in waiting.pop((inode, major, minor), ()))
        drain(content)
        exactly(stream, -size % 4)
    yield from (File(name, 0o644, io.BytesIO()) for names in waiting.values() for name in names)


def _path(stream: IO[bytes], size: int) -> str:
    if size > _LONGEST_PATH:
        raise DamageError("a name in it is too long")
    return os.fsdecode(exactly(stream, size).partition(b"\0")[0])


def entry(name: str, mode: int, inode: int, content: bytes = b"", *, name_size: int = 0) -> bytes:
    """Returns a member owned by root and dated 1970. A larger `name_size` moves the content along."""
    path = (name.encode() + b"\0").ljust(name_size, b"\0")
    links = 2 if stat.S_ISDIR(mode) else 1
    fields = (inode, mode, 0, 0, links, 0, len(content), 0, 0, 0, 0, len(path), 0)
    header = b"070701" + b"".join(b"%08X" % field for field in fields) + path
    return header + bytes(-len(header) % 4) + content + bytes(-len(content) % 4)
