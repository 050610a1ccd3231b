"""Finding the updates in a stream by their headers, through compression and archives."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO

from bootmatrix.axes.microcode import amd, intel
from bootmatrix.axes.microcode.updates import Update
from bootmatrix.util.archives import compression, cpio, tar
from bootmatrix.util.archives.damage import DamageError, reading, refusal
from bootmatrix.util.archives.members import File, Member
from bootmatrix.util.archives.streams import drain, peeked
from bootmatrix.util.textfile import MIB

# Enough to see past the licence at the top of microcode.dat.
_START_SIZE = 16384
_LIMIT_MIB = 256
_ZIP_MAGIC = b"PK\3\4"
_ENCRYPTED = 1


def updates_in(stream: IO[bytes], name: str, *, open_archives: bool = True) -> Iterator[Update]:
    """Nothing, if it is something else. What begins as microcode has to be whole."""
    with reading(name):
        start, stream = peeked(stream, _START_SIZE)
        if compression.is_compressed(start):
            start, stream = peeked(compression.decompressed(stream, start), _START_SIZE)
        if intel.is_binary(start) or amd.is_container(start):
            yield from read_joined(_whole(stream, name))
        elif intel.is_text(start):
            yield from read_joined(intel.from_text(_whole(stream, name)))
        elif cpio.is_cpio(start) and open_archives:
            yield from updates_among(_cpio_members(stream), name)
        elif tar.is_tar(start) and open_archives:
            yield from updates_among(tar.members(stream), name)
        elif start.startswith(_ZIP_MAGIC) and open_archives:
            yield from updates_among(_zip_members(_whole(stream, name)), name)


def updates_among(members: Iterable[Member], name: str) -> Iterator[Update]:
    """Archives among them stay shut: other firmware comes in such, and microcode does not."""
    for member in members:
        if isinstance(member, File):
            place = f"{name}: {member.name.removeprefix('./')}"
            yield from updates_in(member.content, place, open_archives=False)


def read_joined(data: bytes) -> list[Update]:
    """Binary files of either vendor, one after another."""
    updates, at = [], 0
    while at < len(data):
        start = data[at : at + 24]
        if amd.is_container(start):
            found, at = amd.read_container(data, at)
        elif intel.is_binary(start):
            found, at = intel.read_update(data, at)
        else:
            raise DamageError(f"from byte {at} on it is not microcode")
        updates += found
    return updates


def _cpio_members(stream: IO[bytes]) -> Iterator[Member]:
    """An initramfs can begin with an archive for each vendor. Linux too stops at compressed data."""
    following = io.BufferedReader(stream)  # type: ignore[type-var]
    while following.peek(1).startswith(b"0"):
        yield from cpio.members(following)
        while padding := len(ahead := following.peek(1)) - len(ahead.lstrip(b"\0")):
            following.read(padding)
    drain(following)


def _whole(stream: IO[bytes], name: str) -> bytes:
    data = bytearray()
    while chunk := stream.read(MIB):
        data += chunk
        if len(data) > _LIMIT_MIB * MIB:
            raise refusal(
                name, f"larger than the limit of {_LIMIT_MIB} MiB. Check that it is the right file."
            )
    return bytes(data)


def _zip_members(data: bytes) -> Iterator[Member]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                if not entry.flag_bits & _ENCRYPTED:
                    with archive.open(entry) as content:
                        yield File(entry.filename, 0o644, content)
    except (NotImplementedError, ValueError) as error:
        raise DamageError(error) from error
