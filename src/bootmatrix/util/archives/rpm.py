"""The files of an RPM package: a lead, two headers and a compressed cpio archive."""

import hashlib
import struct
from collections.abc import Iterator
from typing import IO

from bootmatrix.util.archives import cpio
from bootmatrix.util.archives.damage import DamageError
from bootmatrix.util.archives.members import Member
from bootmatrix.util.archives.streams import CHUNK, drain, exactly, peeked, plain

_LEAD_SIZE = 96
_HEADER_MAGIC = b"\x8e\xad\xe8\x01"
_LARGEST_HEADER = 256 << 20
_PAYLOAD_SHA256 = 5092
_NAMELESS_PAYLOAD = b"07070X"


class NamelessPayloadError(Exception):
    """RPM's own variant of cpio, for files over 4 GiB and for the v6 package format."""


def is_rpm(start: bytes) -> bool:
    return start.startswith(b"\xed\xab\xee\xdb")


def members(stream: IO[bytes]) -> Iterator[Member]:
    """The stream has to be seekable."""
    exactly(stream, _LEAD_SIZE)
    _header(stream)
    exactly(stream, -stream.tell() % 8)
    offsets, values = _header(stream)
    # A zstd payload has no checksum of its own.
    if _PAYLOAD_SHA256 in offsets:
        _check_rest(stream, values[offsets[_PAYLOAD_SHA256] :].partition(b"\0")[0])
    start, payload = peeked(plain(stream), len(_NAMELESS_PAYLOAD))
    if start == _NAMELESS_PAYLOAD:
        raise NamelessPayloadError
    yield from cpio.members(payload)
    drain(payload)


def _header(stream: IO[bytes]) -> tuple[dict[int, int], bytes]:
    """Where each tag's value begins, and the values."""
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
