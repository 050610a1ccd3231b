"""Decompressing a stream, by what its first bytes say it is."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from typing import IO, Any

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
