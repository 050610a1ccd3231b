"""One suite of a Debian or Ubuntu mirror, read without apt."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from bootmatrix.axes.microcode.repositories.indexes import records
from bootmatrix.axes.microcode.repositories.interface import Download, Listing, without_epoch
from bootmatrix.axes.microcode.repositories.signatures import signed_text
from bootmatrix.util import web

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
