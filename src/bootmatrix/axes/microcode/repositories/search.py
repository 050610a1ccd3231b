"""Asking one repository after another for a package, and saying why none gave it."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from bootmatrix.axes.microcode.repositories.interface import Download, Repository
from bootmatrix.axes.microcode.repositories.places import Places
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import checksum_of
from bootmatrix.util.archives.unpack import package_members
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

_MOST_VERSIONS = 20
_MOST_FAILURES = 3
_BY_HAND = "download the package yourself and give it as {file: PATH}"


class Search:
    def __init__(self, package: str, version: str, places: Places) -> None:
        self._package, self._version, self._places = package, version, places
        self._versions: set[str] = set()
        self._failures: list[str] = []
        self._answered = False

    def download_to(self, file: Path) -> None:
        unreachable = set()
        for repository in self._places.repositories:
            if (server := _server(repository.url)) in unreachable:
                continue
            try:
                if self._ask(repository, file):
                    return
            except web.RepositoryError as error:
                self._failures.append(str(error))
                if isinstance(error, web.UnreachableError):
                    unreachable.add(server)
        raise self._failure()

    def _ask(self, repository: Repository, file: Path) -> bool:
        listing = repository.look_up(self._package, self._version)
        if listing is None:
            return False
        self._answered = True
        self._versions.update(listing.versions)
        return listing.download is not None and _download(listing.download, file)

    def _failure(self) -> BootmatrixError:
        wanted, variable = f"{self._package} {self._version}", self._places.variable
        if not self._places.repositories:
            return InputError(
                f"{wanted}: the version names no distribution. Give it as `rpm -q` prints it, with its "
                f".fcNN or .elN, or name its repository in {variable}, or {_BY_HAND}."
            )
        if self._failures or (self._places.are_mirrors and not self._answered):
            causes = "; ".join(self._failures[:_MOST_FAILURES]) or f"no repository is where {variable} says"
            return BootmatrixError(
                printable(
                    f"{wanted} could not be fetched: {causes}. {self._found()}"
                    f"Check the network, or name a mirror in {variable}, or {_BY_HAND}."
                )
            )
        wider = f"unset {variable} to search the public archives, or " if self._places.are_mirrors else ""
        return InputError(
            printable(f"{wanted} was not found. {self._found()}Correct the version, or {wider}{_BY_HAND}.")
        )

    def _found(self) -> str:
        """Of a long list, the part around the version that was asked for."""
        versions = sorted(self._versions - {self._version}, key=_order)
        place = sum(_order(version) < _order(self._version) for version in versions)
        start = max(0, min(place - _MOST_VERSIONS // 2, len(versions) - _MOST_VERSIONS))
        listed = versions[start : start + _MOST_VERSIONS]
        others = f" and {len(versions) - len(listed)} more" if len(listed) < len(versions) else ""
        return f"Versions found: {', '.join(listed)}{others}. " if listed else ""


def _download(download: Download, file: Path) -> bool:
    with file.open("wb") as copy:
        exists = web.download(download.url, copy)
    if download.checksum is None:
        return exists and _is_whole(download.url, file)
    if not exists:
        raise web.RepositoryError(download.url, "the repository lists this file but lacks it")
    if checksum_of(file, download.checksum[0]) != download.checksum[1]:
        raise web.RepositoryError(download.url, "it does not have the checksum that the repository lists")
    return True


def _is_whole(url: str, file: Path) -> bool:
    try:
        return sum(1 for _ in package_members(file)) > 0
    except InputError as error:
        raise web.RepositoryError(url, "what it sent is not a whole package") from error


def _server(url: str) -> str:
    try:
        return urlsplit(url).netloc or url
    except ValueError:
        return url


def _order(version: str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"[0-9]+", version)], version
