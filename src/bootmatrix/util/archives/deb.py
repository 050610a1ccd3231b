"""The files of a Debian package: an ar archive, one of whose parts is `data.tar`."""

from collections.abc import Iterator
from typing import IO

from bootmatrix.util.archives import tar
from bootmatrix.util.archives.damage import DamageError
from bootmatrix.util.archives.members import Member
from bootmatrix.util.archives.streams import drain, exactly, part, plain

_AR_MAGIC = b"!<arch>\n"
_AR_HEADER_SIZE = 60


def is_deb(start: bytes) -> bool:
    return start.startswith(_AR_MAGIC + b"debian-binary")


def members(stream: IO[bytes]) -> Iterator[Member]:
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
