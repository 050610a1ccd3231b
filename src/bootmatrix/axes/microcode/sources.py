"""Finds the microcode in a package, a vendor's file or a folder, through compression and archives."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bootmatrix.axes.microcode.updates import (
    Update,
    amd_container,
    intel_from_text,
    is_amd_container,
    is_intel_binary,
    is_intel_text,
    read_amd_container,
    read_intel_update,
)
from bootmatrix.util.archives import cpio, streams, tar
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.archives.members import File, Member
from bootmatrix.util.archives.streams import DamageError, drain, peeked, reading, refusal
from bootmatrix.util.archives.unpack import is_package, package_members
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.record_files import replacing
from bootmatrix.util.textfile import MIB

_SEAL_SIZE = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Source:
    name: str
    sha256: str
    """It is the checksum of the file, or of a folder's updates."""
    updates: list[Update]
    """They are sorted, and have no repeats."""


def read_source(path: Path) -> Source:
    with reading(path):
        path.stat()
        if path.is_dir():
            updates = _distinct(update for file in _files_under(path) for update in _file_updates(file))
            sha256 = hashlib.sha256(_joined(updates)).hexdigest()
        elif path.is_file():
            sha256 = sha256_of(path)
            updates = _file_updates(path, sha256)
        else:
            raise refusal(path, "neither a regular file nor a folder. Save it to a file first.")
    if not updates:
        raise refusal(
            path,
            "holds no CPU microcode. Give a microcode package (.deb or .rpm), a file from Intel's "
            "intel-ucode or AMD's amd-ucode, or a folder of them.",
        )
    return Source(Path(os.path.normpath(path.absolute())).name, sha256, updates)


def _files_under(folder: Path) -> Iterator[Path]:
    """A folder that cannot be read is an error, because it may hold the newest update."""
    waiting, seen = [folder], set()
    while waiting:
        path = waiting.pop()
        with reading(path):
            if path.is_file():
                yield path
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                waiting += sorted((child for child in path.iterdir() if child.name != ".git"), reverse=True)


def _file_updates(file: Path, sha256: str | None = None) -> list[Update]:
    if is_package(file):
        return _package_updates(file, sha256 or sha256_of(file))
    with reading(file), file.open("rb") as stream:
        return _distinct(updates_in(stream, str(file)))


def _package_updates(package: Path, sha256: str) -> list[Update]:
    """Only the microcode is kept: linux-firmware has a gigabyte of other files."""
    with suppress(OSError, EOFError, DamageError):
        kept = _cache_file(sha256).read_bytes()
        if hashlib.sha256(data := kept[_SEAL_SIZE:]).digest() == kept[:_SEAL_SIZE]:
            return _distinct(read_joined(data))
    updates = _distinct(updates_among(package_members(package), str(package)))
    # A cache that cannot be written costs only time.
    with suppress(OSError), replacing(_cache_file(sha256)) as draft:
        draft.write_bytes(hashlib.sha256(data := _joined(updates)).digest() + data)
    return updates


def _cache_file(sha256: str) -> Path:
    return cache_folder() / "microcode" / "unpacked" / sha256


def _distinct(updates: Iterable[Update]) -> list[Update]:
    return sorted(set(updates))


def _joined(updates: list[Update]) -> bytes:
    return b"".join(
        amd_container([update]) if update.vendor == "AuthenticAMD" else update.data for update in updates
    )


# Enough to see past the licence at the top of microcode.dat.
_START_SIZE = 16384
_LIMIT_MIB = 256
_ZIP_MAGIC = b"PK\3\4"
_ENCRYPTED = 1


def updates_in(stream: IO[bytes], name: str, *, open_archives: bool = True) -> Iterator[Update]:
    """Yields nothing for other data. What begins as microcode has to be whole."""
    with reading(name):
        start, stream = peeked(stream, _START_SIZE)
        if streams.is_compressed(start):
            start, stream = peeked(streams.decompressed(stream, start), _START_SIZE)
        if is_intel_binary(start) or is_amd_container(start):
            yield from read_joined(_whole(stream, name))
        elif is_intel_text(start):
            yield from read_joined(intel_from_text(_whole(stream, name)))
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
    """Reads binary files of either vendor that follow one another."""
    updates, at = [], 0
    while at < len(data):
        start = data[at : at + 24]
        if is_amd_container(start):
            found, at = read_amd_container(data, at)
        elif is_intel_binary(start):
            found, at = read_intel_update(data, at)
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
