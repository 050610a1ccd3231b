"""What an archive holds, whatever its format."""

from dataclasses import dataclass
from typing import IO


@dataclass(frozen=True)
class Folder:
    name: str


@dataclass(frozen=True)
class File:
    name: str
    mode: int
    content: IO[bytes]
    """The content can be read only until the next member is taken."""


@dataclass(frozen=True)
class Link:
    name: str
    target: str
    hard: bool
    """The target of a hard link is the name of an earlier member."""


Member = Folder | File | Link
