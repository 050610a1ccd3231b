"""The services that keep the versions which mirrors have dropped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from bootmatrix.axes.microcode.repositories.interface import Download, Listing, without_epoch
from bootmatrix.util import web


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
        """One page, which has the newest."""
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
