"""What every kind of repository provides."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Download:
    url: str
    checksum: tuple[str, str] | None
    """hashlib's name for the algorithm, and the digest. None where the URL is a guess and not from a list."""


@dataclass(frozen=True)
class Listing:
    versions: Iterable[str] = ()
    """All that it has of the package, without epochs."""
    download: Download | None = None
    """Of the version that was asked for."""


class Repository(Protocol):
    @property
    def url(self) -> str: ...

    def look_up(self, package: str, version: str) -> Listing | None:
        """None if there is no repository at this place."""


def without_epoch(version: str) -> str:
    """An epoch only orders versions, and file names leave it out."""
    return version.rpartition(":")[2]
