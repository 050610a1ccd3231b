"""The kinds of repository that have microcode packages, and how each says what it has."""

import hashlib
import io
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from bootmatrix.util import web
from bootmatrix.util.archives.streams import CHUNK, DAMAGE, plain
from bootmatrix.util.web import RepositoryError


@dataclass(frozen=True)
class Download:
    url: str
    checksum: tuple[str, str] | None
    """It holds hashlib's name for the algorithm, and the digest. It is None where the URL is a guess."""


@dataclass(frozen=True)
class Listing:
    versions: Iterable[str] = ()
    """These are all the repository's versions of the package, without epochs."""
    download: Download | None = None
    """It leads to the version that was asked for."""


class Repository(Protocol):
    @property
    def url(self) -> str: ...

    def look_up(self, package: str, version: str) -> Listing | None:
        """Returns None if there is no repository at this place."""


def without_epoch(version: str) -> str:
    """An epoch only orders versions, and file names leave it out."""
    return version.rpartition(":")[2]


# The first that a suite has is where microcode is. Debian 12 moved it, and Ubuntu has it in main.
_COMPONENTS = ("non-free-firmware", "non-free", "main")
_INDEXES = [f"{part}/binary-amd64/Packages{end}" for part in _COMPONENTS for end in (".xz", ".gz", "")]


@dataclass(frozen=True)
class Suite:
    url: str
    name: str
    keyring: Path

    def look_up(self, package: str, version: str) -> Listing | None:
        folder = f"{self.url}/dists/{self.name}"
        release = self._release(folder)
        if release is None:
            return None
        checksums = {name: digest for digest, name in re.findall(r"^ (\w{64}) +\d+ (\S+)$", release, re.M)}
        index = next((name for name in _INDEXES if name in checksums), None)
        if index is None:
            return Listing()
        urls = [f"{folder}/{index}"]
        # By its hash, an index still matches the Release file while the mirror is being updated.
        if re.search(r"^Acquire-By-Hash: yes", release, re.M):
            urls.insert(0, f"{folder}/{index.rpartition('/')[0]}/by-hash/SHA256/{checksums[index]}")
        downloads = {}
        for record in records(urls, ("sha256", checksums[index]), b"\n\n", f"Package: {package}\n".encode()):
            fields = dict(re.findall(r"^(\w+): (.*)$", record.decode(errors="replace"), re.M))
            if fields.get("Package") == package and {"Version", "Filename", "SHA256"} <= fields.keys():
                url = f"{self.url}/{quote(fields['Filename'])}"
                downloads[without_epoch(fields["Version"])] = Download(url, ("sha256", fields["SHA256"]))
        return Listing(downloads, downloads.get(version))

    def _release(self, folder: str) -> str | None:
        if (signed := web.read(f"{folder}/InRelease")) is not None:
            return signed_text(signed, self.keyring, f"{folder}/InRelease")
        unsigned = web.read(f"{folder}/Release")
        return None if unsigned is None else unsigned.decode(errors="replace")


_SIGNED = re.compile(
    rb"-----BEGIN PGP SIGNED MESSAGE-----\n.*?\n\n(.*?\n)-----BEGIN PGP SIGNATURE-----", re.S
)


def signed_text(message: bytes, keyring: Path, url: str) -> str:
    """A key that the controller does not know is no fault: a newer release or a private mirror has one.

    Then, as without gpgv or a keyring, the trust is in HTTPS or in whoever named the mirror.
    """
    signed = _SIGNED.match(message)
    if signed is None:
        raise RepositoryError(url, "not a signed list of a suite's files")
    if keyring.is_file() and shutil.which("gpgv"):
        command = ["gpgv", "--status-fd", "1", "--keyring", str(keyring)]
        report = subprocess.run(command, input=message, capture_output=True, check=False).stdout
        verdicts = set(re.findall(rb"^\[GNUPG:\] (\w+)", report, re.M))
        if b"BADSIG" in verdicts or not verdicts & {b"VALIDSIG", b"ERRSIG"}:
            raise RepositoryError(url, f"its signature fails the check against {keyring}")
    return signed[1].decode(errors="replace")


_ALGORITHMS = {"sha": "sha1"} | {name: name for name in ("sha1", "sha224", "sha256", "sha384", "sha512")}
_END = b"</package>"


@dataclass(frozen=True)
class RpmRepository:
    url: str

    def look_up(self, package: str, version: str) -> Listing | None:
        contents = web.read(f"{self.url}/repodata/repomd.xml")
        if contents is None:
            return None
        try:
            url, checksum = self._file(_child(fromstring(contents), "data[@type='primary']"))
            downloads = {}
            for record in records([url], checksum, _END, f"<name>{package}</name>".encode()):
                entry = _package(record)
                if _child(entry, "arch").text in ("x86_64", "noarch"):
                    numbers = _child(entry, "version").attrib
                    downloads[f"{numbers['ver']}-{numbers['rel']}"] = Download(*self._file(entry))
        except (ParseError, KeyError, ValueError) as error:
            raise web.RepositoryError(self.url, "its repodata is malformed") from error
        return Listing(downloads, downloads.get(version))

    def _file(self, entry: Element) -> tuple[str, tuple[str, str]]:
        checksum = _child(entry, "checksum")
        url = f"{self.url}/{quote(_child(entry, 'location').attrib['href'])}"
        return url, (_ALGORITHMS[checksum.attrib["type"]], (checksum.text or "").strip())


def _package(record: bytes) -> Element:
    """Only this much is parsed, which takes no time. The index's root declares the prefix `rpm`."""
    element = record[record.index(b"<package ") :] + _END
    return _child(fromstring(b'<index xmlns:rpm="rpm">' + element + b"</index>"), "package")


def _child(parent: Element, path: str) -> Element:
    child = parent.find("{*}" + path)
    if child is None:
        raise KeyError(path)
    return child


def records(urls: Sequence[str], checksum: tuple[str, str], separator: bytes, mark: bytes) -> list[bytes]:
    """Returns the records that hold `mark`, from the first of the URLs that exists."""
    data = next((data for url in urls if (data := web.read(url)) is not None), None)
    if data is None:
        raise web.RepositoryError(urls[-1], "the repository lists this index but lacks it")
    if hashlib.new(checksum[0], data).hexdigest() != checksum[1]:
        raise web.RepositoryError(urls[-1], "it does not have the checksum that the repository lists")
    found, unfinished = [], b""
    try:
        text = plain(io.BytesIO(data))
        while chunk := text.read(CHUNK):
            *finished, unfinished = (unfinished + chunk).split(separator)
            found += [record for record in finished if mark in record]
    except (*DAMAGE, OSError) as error:
        raise web.RepositoryError(urls[-1], "it cannot be decompressed") from error
    return [*found, unfinished] if mark in unfinished else found


@dataclass(frozen=True)
class DebianSnapshot:
    url: str

    def look_up(self, package: str, version: str) -> Listing | None:
        binaries = f"{self.url}/mr/binary/{package}"
        with _understanding(self.url):
            if (answer := web.read_json(f"{binaries}/")) is None:
                return None
            versions = {without_epoch(row["binary_version"]): row for row in answer["result"]}
            if version not in versions:
                return Listing(versions)
            files = web.read_json(f"{binaries}/{quote(versions[version]['binary_version'])}/binfiles")
            # It names each file by its SHA-1.
            hashes = [row["hash"] for row in files["result"] if row["architecture"] in ("amd64", "all")]
        if not hashes:
            return Listing(versions.keys() - {version})
        return Listing(versions, Download(f"{self.url}/file/{hashes[0]}", ("sha1", hashes[0])))


@dataclass(frozen=True)
class Launchpad:
    url: str

    def look_up(self, package: str, version: str) -> Listing | None:
        with _understanding(self.url):
            for publication in self._publications(binary_name=package, version=version):
                for file in web.read_json(
                    f"{publication['self_link']}?ws.op=binaryFileUrls&include_meta=true"
                ):
                    if file["url"].endswith(".deb"):
                        algorithm = "sha256" if file.get("sha256") else "sha1"
                        return Listing([version], Download(file["url"], (algorithm, file[algorithm])))
            return Listing([row["binary_package_version"] for row in self._publications(binary_name=package)])

    def _publications(self, **wanted: str) -> list[Any]:
        """Returns only the first page, which has the newest."""
        query = {"ws.op": "getPublishedBinaries", "exact_match": "true", "ws.size": "300"} | wanted
        rows = web.read_json(f"{self.url}?{urlencode(query)}")["entries"]
        return [row for row in rows if row["distro_arch_series_link"].endswith("/amd64")]


@dataclass(frozen=True)
class Koji:
    """Fedora's build system. Its files have no index, so an RPM is checked against its own header."""

    url: str

    def look_up(self, package: str, version: str) -> Listing | None:
        is_intel = package == "microcode_ctl"
        source, architecture = (package, "x86_64") if is_intel else ("linux-firmware", "noarch")
        folder = f"{self.url}/{source}/{quote(version.replace('-', '/'))}/{architecture}"
        return Listing((), Download(f"{folder}/{package}-{quote(version)}.{architecture}.rpm", None))


@contextmanager
def _understanding(url: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        raise web.RepositoryError(url, "its answer does not have the expected form") from error
