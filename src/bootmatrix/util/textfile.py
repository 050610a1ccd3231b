"""Reading a text file however an editor, a shell or a spreadsheet saved it."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from bootmatrix.util.errors import InputError

MIB = 1024 * 1024
_WIDE, _NARROW = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"], ["utf_8", "cp1252"]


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
    """Returns the text with `\\n` line ends and no byte-order mark. `name` is for the error message."""
    # Colour codes and rows of figures look like noise to the library, so no amount of that is refused.
    encodings = _WIDE if b"\0" in data else _NARROW
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    # Its ranking is for prose, and can take UTF-8 for Windows-1252. All our formats are mostly ASCII.
    text = min(map(str, matches), key=lambda text: len(text.encode()), default="\0")
    if "\0" in text:
        raise InputError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
