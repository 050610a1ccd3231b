"""One message for the many ways in which a damaged file makes a reader fail."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bootmatrix.util.archives.compression import ZstdError
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable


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
