"""Downloads a microcode package into the cache. Its version tells which distribution to ask."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from bootmatrix.axes.microcode.repositories import (
    DebianSnapshot,
    Download,
    Koji,
    Launchpad,
    Repository,
    RpmRepository,
    Suite,
    without_epoch,
)
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import checksum_of, sha256_of
from bootmatrix.util.archives.unpack import package_members
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

DEBIAN = "https://deb.debian.org"
DEBIAN_SNAPSHOT = "https://snapshot.debian.org"
UBUNTU = "https://archive.ubuntu.com/ubuntu"
LAUNCHPAD = "https://api.launchpad.net/devel/ubuntu/+archive/primary"
FEDORA = "https://dl.fedoraproject.org/pub/fedora/linux"
KOJI = "https://kojipkgs.fedoraproject.org/packages"
ALMALINUX = "https://repo.almalinux.org/almalinux"
ALMALINUX_VAULT = "https://vault.almalinux.org"
CENTOS_7 = "https://vault.centos.org/7.9.2009"
OPENSUSE = "https://download.opensuse.org"
KEYRINGS = Path("/usr/share/keyrings")

_DEBIAN_SUITES = ("stable", "oldstable", "testing", "sid", "oldoldstable")
# A partial mirror often lacks the links from the names above.
_DEBIAN_CODENAMES = ("trixie", "bookworm", "forky", "duke", "bullseye")
_UBUNTU_CODENAMES = {"26.04": "resolute", "24.04": "noble", "22.04": "jammy", "20.04": "focal"}
_LAST_MINOR_RELEASE = 10


@dataclass(frozen=True)
class Places:
    variable: str
    """Names mirrors. They replace every public place, so that a closed lab asks nothing outside."""
    repositories: list[Repository]

    @property
    def are_mirrors(self) -> bool:
        return bool(_mirrors(self.variable))


def deb_places(version: str) -> Places:
    return _ubuntu(version) if re.search("ubuntu|build", version) else _debian()


def rpm_places(package: str, version: str) -> Places:
    variable = "BOOTMATRIX_RPM_MIRROR"
    history: list[Repository] = []
    if mirrors := _mirrors(variable):
        urls = mirrors
    elif package.startswith("ucode-"):
        urls = _opensuse(version)
    elif fedora := re.search(r"\.fc(\d+)", version):
        number = fedora[1]
        urls = [
            f"{FEDORA}/updates/{number}/Everything/x86_64",
            f"{FEDORA}/releases/{number}/Everything/x86_64/os",
        ]
        history = [Koji(KOJI)]
    elif enterprise := re.search(r"\.el(\d+)(?:_(\d+))?", version):
        urls = _enterprise(enterprise[1], enterprise[2])
    else:
        urls = []
    return Places(variable, [*map(RpmRepository, urls), *history])


def _mirrors(variable: str) -> list[str]:
    return [url.rstrip("/") for url in os.environ.get(variable, "").split()]


def _debian() -> Places:
    variable, keyring = "BOOTMATRIX_DEBIAN_MIRROR", KEYRINGS / "debian-archive-keyring.gpg"
    mirrors = _mirrors(variable)
    suites: list[Repository] = [
        Suite(url, name + pocket, keyring)
        for pocket in ("", "-security", "-updates", "-proposed-updates", "-backports")
        for name in _DEBIAN_SUITES + (_DEBIAN_CODENAMES if mirrors else ())
        for url in mirrors or [f"{DEBIAN}/debian-security" if pocket == "-security" else f"{DEBIAN}/debian"]
        if name != "sid" or not pocket
    ]
    return Places(variable, suites if mirrors else [*suites, DebianSnapshot(DEBIAN_SNAPSHOT)])


def _ubuntu(version: str) -> Places:
    variable, keyring = "BOOTMATRIX_UBUNTU_MIRROR", KEYRINGS / "ubuntu-archive-keyring.gpg"
    mirrors = _mirrors(variable)
    named = [name for number, name in _UBUNTU_CODENAMES.items() if number in version]
    suites: list[Repository] = [
        Suite(url, name + pocket, keyring)
        for name in named or (_UBUNTU_CODENAMES.values() if mirrors else ())
        for pocket in ("-updates", "-security", "")
        for url in mirrors or [UBUNTU]
    ]
    return Places(variable, suites if mirrors else [*suites, Launchpad(LAUNCHPAD)])


def _enterprise(major: str, minor: str | None) -> list[str]:
    """Red Hat's own repositories need a subscription. These rebuilds have the same versions."""
    if major == "7":
        return [f"{CENTOS_7}/updates/x86_64", f"{CENTOS_7}/os/x86_64"]
    minors = [minor] if minor else map(str, range(_LAST_MINOR_RELEASE, -1, -1))
    releases = [f"{ALMALINUX}/{major}", *(f"{ALMALINUX_VAULT}/{major}.{number}" for number in minors)]
    return [f"{release}/BaseOS/x86_64/os" for release in releases]


def _opensuse(version: str) -> list[str]:
    """A release such as 150200.59.1 is from SLE 15, which Leap 15 shares, and 160000.1.1 from 16.0."""
    if re.search(r"-15\d{4}\.", version):
        return [f"{OPENSUSE}/update/leap/15.6/sle", f"{OPENSUSE}/distribution/leap/15.6/repo/oss"]
    if leap := re.search(r"-(1[6-9])0(\d)00\.", version):
        return [f"{OPENSUSE}/distribution/leap/{leap[1]}.{leap[2]}/repo/oss"]
    return [f"{OPENSUSE}/tumbleweed/repo/oss", f"{OPENSUSE}/update/tumbleweed"]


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
        """Lists the versions that were found. Of many, it gives those around the one that was asked for."""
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


def stored_package(package: str, version: str, *, is_deb: bool) -> Path:
    version = without_epoch(version)
    name = f"{package}_{version}.deb" if is_deb else f"{package}-{version}.rpm"
    try:
        store = cache_folder() / "microcode" / "packages"
        if kept := _intact(store, name):
            return kept
        store.mkdir(parents=True, exist_ok=True)
        # Every host's process asks at the same moment, and one download is enough.
        with FileLock(store / f"{name}.lock"):
            places = deb_places(version) if is_deb else rpm_places(package, version)
            return _intact(store, name) or _add(store, name, Search(package, version, places))
    except OSError as error:
        raise BootmatrixError(
            f"{package} {version} cannot be kept in the cache ({error}). "
            "Make room there, or name another folder in BOOTMATRIX_CACHE."
        ) from error


def _intact(store: Path, name: str) -> Path | None:
    return next(
        (file for file in sorted(store.glob(f"*/{name}")) if sha256_of(file) == file.parent.name), None
    )


def _add(store: Path, name: str, search: Search) -> Path:
    with tempfile.TemporaryDirectory(dir=store) as scratch:
        draft = Path(scratch, "download")
        search.download_to(draft)
        folder = store / sha256_of(draft)
        folder.mkdir(exist_ok=True)
        return draft.replace(folder / name)
