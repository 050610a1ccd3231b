"""Unpacking a .deb or an .rpm. Nothing in it is run."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bootmatrix.util.archives import deb, rpm
from bootmatrix.util.archives.damage import DamageError, reading, refusal
from bootmatrix.util.archives.members import File, Folder, Link, Member
from bootmatrix.util.archives.streams import CHUNK
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import quoted

_START_SIZE = 32


def is_package(file: Path) -> bool:
    if file.is_dir():
        return False
    with reading(file), file.open("rb") as stream:
        start = stream.read(_START_SIZE)
    return deb.is_deb(start) or rpm.is_rpm(start)


def package_members(file: Path) -> Iterator[Member]:
    with reading(file), file.open("rb") as stream:
        start = stream.read(_START_SIZE)
        stream.seek(0)
        if deb.is_deb(start):
            yield from deb.members(stream)
        elif rpm.is_rpm(start):
            try:
                yield from rpm.members(stream)
            except rpm.NamelessPayloadError:
                raise refusal(
                    file,
                    "an RPM in the v6 format or with a file over 4 GiB, which cannot be read here. "
                    "Unpack it with rpm2archive and name what it holds.",
                ) from None
        else:
            raise refusal(file, "neither a .deb nor an .rpm package. Check that it is the right file.")


def unpack_package(file: Path, destination: Path) -> None:
    """Devices, owners, set-id bits and links that lead out of `destination` are dropped."""
    try:
        tree = _Tree(file, destination)
        for member in package_members(file):
            tree.add(member)
        tree.finish()
    except OSError as error:
        raise BootmatrixError(
            f"{file}: cannot be unpacked into {destination} ({error.strerror}). "
            "Check that folder's free space and permissions."
        ) from error


class _Tree:
    def __init__(self, package: Path, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        self._package = package
        self._root = destination.resolve()
        self._symlinks: list[Link] = []

    def add(self, member: Member) -> None:
        if isinstance(member, Link) and not member.hard:
            # They are made last, so that no file is written through one.
            self._symlinks.append(member)
            return
        path = self._place(member.name)
        if path is None or (isinstance(member, Folder) and not self._holds(path)):
            with reading(self._package):
                raise DamageError(f"{quoted(member.name)} leads out of the package")
        if isinstance(member, Folder):
            path.mkdir(parents=True, exist_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(member, File):
            self._write(member, path)
            return
        target = self._place(member.target)
        if target and target != path and target.is_file() and not target.is_symlink():
            path.unlink(missing_ok=True)
            path.hardlink_to(target)

    def finish(self) -> None:
        made = []
        for link in self._symlinks:
            path = self._place(link.name)
            if path and link.target and not link.target.startswith("/") and not os.path.lexists(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(link.target)
                made.append(Path(os.path.realpath(path.parent), path.name))
        # Only now is it known where a link leads that goes through other links.
        for path in [path for path in made if not self._holds(path)]:
            path.unlink()

    def _write(self, file: File, path: Path) -> None:
        path.unlink(missing_ok=True)
        with path.open("xb") as copy:
            while True:
                with reading(self._package):
                    chunk = file.content.read(CHUNK)
                if not chunk:
                    break
                copy.write(chunk)
        path.chmod(0o755 if file.mode & 0o100 else 0o644)

    def _place(self, name: str) -> Path | None:
        relative = PurePosixPath(name.lstrip("/"))
        if ".." in relative.parts:
            return None
        path = self._root / relative
        return path if path == self._root or self._holds(path.parent) else None

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)
