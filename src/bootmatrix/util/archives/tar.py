"""The members of a tar archive."""

import tarfile
from collections.abc import Iterator
from typing import IO

from bootmatrix.util.archives.members import File, Folder, Link, Member
from bootmatrix.util.archives.streams import drain


def is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar"


def members(stream: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isdir():
                yield Folder(entry.name)
            elif entry.issym() or entry.islnk():
                yield Link(entry.name, entry.linkname, hard=entry.islnk())
            elif entry.isfile() and (content := archive.extractfile(entry)):
                yield File(entry.name, entry.mode, content)
    drain(stream)
