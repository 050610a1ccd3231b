"""Streams that are read once, from start to end."""

import io
from typing import IO, Any

from bootmatrix.util.archives import compression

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
    start, stream = peeked(stream, compression.MAGIC_SIZE)
    return compression.decompressed(stream, start)


def exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def drain(stream: IO[bytes]) -> None:
    """A compressed stream's checksum is only checked at its end."""
    while stream.read(CHUNK):
        pass
