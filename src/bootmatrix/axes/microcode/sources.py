"""The microcode in a package, a vendor's file or a folder of these."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.axes.microcode import amd
from bootmatrix.axes.microcode.contents import read_joined, updates_among, updates_in
from bootmatrix.axes.microcode.updates import Update
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.archives.damage import DamageError, reading, refusal
from bootmatrix.util.archives.unpack import is_package, package_members
from bootmatrix.util.cache import cache_folder

_SEAL_SIZE = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Source:
    name: str
    sha256: str
    """Of the file, or of a folder's updates."""
    updates: list[Update]
    """Sorted, and without repeats."""


def read_source(path: Path) -> Source:
    with reading(path):
        path.stat()
        if path.is_dir():
            updates = _distinct(update for file in _files_under(path) for update in _file_updates(file))
            sha256 = hashlib.sha256(_joined(updates)).hexdigest()
        elif path.is_file():
            sha256 = sha256_of(path)
            updates = _file_updates(path, sha256)
        else:
            raise refusal(path, "neither a regular file nor a folder. Save it to a file first.")
    if not updates:
        raise refusal(
            path,
            "holds no CPU microcode. Give a microcode package (.deb or .rpm), a file from Intel's "
            "intel-ucode or AMD's amd-ucode, or a folder of them.",
        )
    return Source(Path(os.path.normpath(path.absolute())).name, sha256, updates)


def _files_under(folder: Path) -> Iterator[Path]:
    """A folder that cannot be read is an error, because it may hold the newest update."""
    waiting, seen = [folder], set()
    while waiting:
        path = waiting.pop()
        with reading(path):
            if path.is_file():
                yield path
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                waiting += sorted((child for child in path.iterdir() if child.name != ".git"), reverse=True)


def _file_updates(file: Path, sha256: str | None = None) -> list[Update]:
    if is_package(file):
        return _package_updates(file, sha256 or sha256_of(file))
    with reading(file), file.open("rb") as stream:
        return _distinct(updates_in(stream, str(file)))


def _package_updates(package: Path, sha256: str) -> list[Update]:
    """Only the microcode is kept: linux-firmware has a gigabyte of other files."""
    with suppress(OSError, EOFError, DamageError):
        kept = _cache_file(sha256).read_bytes()
        if hashlib.sha256(data := kept[_SEAL_SIZE:]).digest() == kept[:_SEAL_SIZE]:
            return _distinct(read_joined(data))
    updates = _distinct(updates_among(package_members(package), str(package)))
    # A cache that cannot be written costs only time.
    with suppress(OSError):
        _keep(_joined(updates), _cache_file(sha256))
    return updates


def _cache_file(sha256: str) -> Path:
    return cache_folder() / "microcode" / "unpacked" / sha256


def _keep(data: bytes, file: Path) -> None:
    """Processes that do this at once write the same bytes, and none sees half a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        draft = Path(scratch, file.name)
        draft.write_bytes(hashlib.sha256(data).digest() + data)
        draft.replace(file)


def _distinct(updates: Iterable[Update]) -> list[Update]:
    return sorted(set(updates))


def _joined(updates: list[Update]) -> bytes:
    return b"".join(
        amd.container([update]) if update.vendor == "AuthenticAMD" else update.data for update in updates
    )
