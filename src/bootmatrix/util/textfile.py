"""Reading a text file however an editor, a shell or a spreadsheet saved it."""

import codecs
from pathlib import Path

from bootmatrix.util.errors import InputError

MIB = 1024 * 1024

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def read_bytes(path: Path, limit_mib: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit_mib * MIB
            data = b"" if too_large else file.read(limit_mib * MIB + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if too_large or len(data) > limit_mib * MIB:
        raise InputError(
            f"{path}: larger than the limit of {limit_mib} MiB. Check that it is the right file."
        )
    return data


def read_text(path: Path, limit_mib: int = 16) -> str:
    return decode(read_bytes(path, limit_mib), str(path))


def decode(data: bytes, name: str) -> str:
    """Text with `\\n` line ends and no byte-order mark. `name` is for the error message."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text.")


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return (encoding,)
    start = data[:200]
    if start[1::2].count(0) > len(start) / 4:
        return ("utf-16-le",)
    if start[0::2].count(0) > len(start) / 4:
        return ("utf-16-be",)
    return ("utf-8", "cp1252")
