"""An RPM repository: `repodata/repomd.xml` names the index of its packages."""

from dataclasses import dataclass
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from bootmatrix.axes.microcode.repositories.indexes import records
from bootmatrix.axes.microcode.repositories.interface import Download, Listing
from bootmatrix.util import web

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
