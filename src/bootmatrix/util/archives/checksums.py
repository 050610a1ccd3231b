"""The checksum of a file of any size."""

import hashlib
from pathlib import Path

from bootmatrix.util.archives.streams import reading


def sha256_of(file: Path) -> str:
    return checksum_of(file, "sha256")


def checksum_of(file: Path, algorithm: str) -> str:
    with reading(file), file.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()
