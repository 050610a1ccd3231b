"""Unpacking a .deb (an ar archive with a `data.tar`) or an .rpm. Nothing in it is run."""

import hashlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from bootmatrix.util.archives import cpio, tar
from bootmatrix.util.archives.members import File, Folder, Link, Member
from bootmatrix.util.archives.streams import (
    CHUNK,
    DamageError,
    drain,
    exactly,
    part,
    peeked,
    plain,
    reading,
    refusal,
)
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import quoted

_START_SIZE = 32


def is_package(file: Path) -> bool:
    if file.is_dir():
        return False
    with reading(file), file.open("rb") as stream:
        start = stream.read(_START_SIZE)
    return is_deb(start) or is_rpm(start)


def package_members(file: Path) -> Iterator[Member]:
    with reading(file), file.open("rb") as stream:
        start = stream.read(_START_SIZE)
        stream.seek(0)
        if is_deb(start):
            yield from _deb_members(stream)
        elif is_rpm(start):
            try:
                yield from _rpm_members(stream)
            except NamelessPayloadError:
                raise refusal(
                    file,
                    "an RPM in the v6 format or with a file over 4 GiB, which cannot be read here. "
                    "Unpack it with rpm2archive and name what it holds.",
                ) from None
        else:
            raise refusal(file, "neither a .deb nor an .rpm package. Check that it is the right file.")


def unpack_package(file: Path, destination: Path) -> None:
    """Devices, owners, set-id bits and links that lead out of `destination` are dropped."""
    try:
        tree = _Tree(file, destination)
        for member in package_members(file):
            tree.add(member)
        tree.finish()
    except OSError as error:
        raise BootmatrixError(
            f"{file}: cannot be unpacked into {destination} ({error.strerror}). "
            "Check that folder's free space and permissions."
        ) from error


class _Tree:
    def __init__(self, package: Path, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        self._package = package
        self._root = destination.resolve()
        self._symlinks: list[Link] = []

    def add(self, member: Member) -> None:
        if isinstance(member, Link) and not member.hard:
            # They are made last, so that no file is written through one.
            self._symlinks.append(member)
            return
        path = self._place(member.name)
        if path is None or (isinstance(member, Folder) and not self._holds(path)):
            with reading(self._package):
                raise DamageError(f"{quoted(member.name)} leads out of the package")
        if isinstance(member, Folder):
            path.mkdir(parents=True, exist_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(member, File):
            self._write(member, path)
            return
        target = self._place(member.target)
        if target and target != path and target.is_file() and not target.is_symlink():
            path.unlink(missing_ok=True)
            path.hardlink_to(target)

    def finish(self) -> None:
        made = []
        for link in self._symlinks:
            path = self._place(link.name)
            if path and link.target and not link.target.startswith("/") and not os.path.lexists(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(link.target)
                made.append(Path(os.path.realpath(path.parent), path.name))
        # Only now is it known where a link leads that goes through other links.
        for path in [path for path in made if not self._holds(path)]:
            path.unlink()

    def _write(self, file: File, path: Path) -> None:
        path.unlink(missing_ok=True)
        with path.open("xb") as copy:
            while True:
                with reading(self._package):
                    chunk = file.content.read(CHUNK)
                if not chunk:
                    break
                copy.write(chunk)
        path.chmod(0o755 if file.mode & 0o100 else 0o644)

    def _place(self, name: str) -> Path | None:
        relative = PurePosixPath(name.lstrip("/"))
        if ".." in relative.parts:
            return None
        path = self._root / relative
        return path if path == self._root or self._holds(path.parent) else None

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)


_AR_MAGIC = b"!<arch>\n"
_AR_HEADER_SIZE = 60


def is_deb(start: bytes) -> bool:
    return start.startswith(_AR_MAGIC + b"debian-binary")


def _deb_members(stream: IO[bytes]) -> Iterator[Member]:
    exactly(stream, len(_AR_MAGIC))
    while True:
        header = exactly(stream, _AR_HEADER_SIZE)
        size = header[48:58].strip()
        if not size.isdigit() or not header.endswith(b"`\n"):
            raise DamageError("an ar header is malformed")
        content = part(stream, int(size))
        if header.startswith(b"data.tar"):
            yield from tar.members(plain(content))
            return
        drain(content)
        exactly(stream, int(size) % 2)


_LEAD_SIZE = 96
_HEADER_MAGIC = b"\x8e\xad\xe8\x01"
_LARGEST_HEADER = 256 << 20
_PAYLOAD_SHA256 = 5092
_NAMELESS_PAYLOAD = b"07070X"


class NamelessPayloadError(Exception):
    """The payload is in RPM's own variant of cpio, for files over 4 GiB and for the v6 package format."""


def is_rpm(start: bytes) -> bool:
    return start.startswith(b"\xed\xab\xee\xdb")


def _rpm_members(stream: IO[bytes]) -> Iterator[Member]:
    """Reads the lead, two headers and a compressed cpio archive. The stream has to be seekable."""
    exactly(stream, _LEAD_SIZE)
    _rpm_header(stream)
    exactly(stream, -stream.tell() % 8)
    offsets, values = _rpm_header(stream)
    # A zstd payload has no checksum of its own.
    if _PAYLOAD_SHA256 in offsets:
        _check_rest(stream, values[offsets[_PAYLOAD_SHA256] :].partition(b"\0")[0])
    start, payload = peeked(plain(stream), len(_NAMELESS_PAYLOAD))
    if start == _NAMELESS_PAYLOAD:
        raise NamelessPayloadError
    yield from cpio.members(payload)
    drain(payload)


def _rpm_header(stream: IO[bytes]) -> tuple[dict[int, int], bytes]:
    """Returns where each tag's value begins, and the values."""
    magic, count, size = struct.unpack(">4s4xII", exactly(stream, 16))
    if magic != _HEADER_MAGIC or 16 * count + size > _LARGEST_HEADER:
        raise DamageError("an RPM header is malformed")
    return dict(struct.iter_unpack(">I4xI4x", exactly(stream, 16 * count))), exactly(stream, size)


def _check_rest(stream: IO[bytes], sha256: bytes) -> None:
    start, digest = stream.tell(), hashlib.sha256()
    while chunk := stream.read(CHUNK):
        digest.update(chunk)
    if digest.hexdigest().encode() != sha256:
        raise DamageError("its files do not have the checksum that its header gives")
    stream.seek(start)
