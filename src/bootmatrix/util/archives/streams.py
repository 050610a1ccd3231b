"""Streams that are read once from start to end, their decompression, and one message for any damage."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZstdError = zstd.ZstdError

# The format before xz, which SUSE's older packages have.
_OLD_LZMA = b"\x5d\0\0"
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    _OLD_LZMA: lzma.open,
    b"BZh": bz2.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
MAGIC_SIZE = max(map(len, _OPENERS))


def is_compressed(start: bytes) -> bool:
    """The mark of the old lzma format does not count: any binary file may begin so."""
    return start.startswith(tuple(_OPENERS)) and not start.startswith(_OLD_LZMA)


def decompressed(stream: IO[bytes], start: bytes) -> IO[bytes]:
    """`start` is what the stream will give first. A stream that is not compressed is returned as it is."""
    for magic, opener in _OPENERS.items():
        if start.startswith(magic):
            plain: IO[bytes] = opener(stream)
            return plain
    return stream


CHUNK = 1 << 18


class _Joined(io.RawIOBase):
    def __init__(self, start: bytes, rest: IO[bytes], size: int | None) -> None:
        self._start, self._rest, self._left = start, rest, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._start:
            data, self._start = self._start[: len(buffer)], self._start[len(buffer) :]
        elif self._left is None:
            data = self._rest.read(len(buffer))
        else:
            data = exactly(self._rest, min(len(buffer), self._left))
            self._left -= len(data)
        buffer[: len(data)] = data
        return len(data)


def part(stream: IO[bytes], size: int) -> IO[bytes]:
    """Returns the next `size` bytes. Reading them fails if the stream has fewer."""
    return io.BufferedReader(_Joined(b"", stream, size))


def peeked(stream: IO[bytes], size: int) -> tuple[bytes, IO[bytes]]:
    """Returns the first bytes, and a stream that still begins with them."""
    start = stream.read(size)
    return start, io.BufferedReader(_Joined(start, stream, None))


def plain(stream: IO[bytes]) -> IO[bytes]:
    start, stream = peeked(stream, MAGIC_SIZE)
    return decompressed(stream, start)


def exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def drain(stream: IO[bytes]) -> None:
    """A compressed stream's checksum is only checked at its end."""
    while stream.read(CHUNK):
        pass


class DamageError(Exception):
    """Some bytes are damaged. `reading` adds the name of their file."""


DAMAGE = (DamageError, EOFError, lzma.LZMAError, zlib.error, ZstdError, tarfile.TarError, zipfile.BadZipFile)


@contextmanager
def reading(name: Path | str) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, OSError) as error:
        # gzip and bz2 report bad data as an OSError without a number.
        if isinstance(error, OSError) and error.errno:
            raise refusal(name, f"cannot be read ({error.strerror}). Check the path.") from error
        cause = "it ends early" if isinstance(error, EOFError) else error
        raise refusal(name, f"truncated or damaged ({cause}). Download or copy it again.") from error


def refusal(name: Path | str, reason: str) -> InputError:
    return InputError(printable(f"{name}: {reason}"))
