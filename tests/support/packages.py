"""Made-up .deb and .rpm packages, and repositories of them on loopback."""

import bz2
import gzip
import hashlib
import io
import lzma
import stat
import struct
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from bootmatrix.axes.microcode import download
from bootmatrix.util import web
from bootmatrix.util.archives import cpio
from bootmatrix.util.archives.streams import zstd

COMPRESSORS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd.compress}


@dataclass
class Symlink:
    target: str
    kind = tarfile.SYMTYPE


class HardLink(Symlink):
    kind = tarfile.LNKTYPE


def tar(files, mode=0o644):
    """Each value is a file's bytes, a link, or None for a folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode = mode
            if content is None:
                entry.type = tarfile.DIRTYPE
            elif isinstance(content, Symlink):
                entry.type, entry.linkname = content.kind, content.target
            else:
                entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content) if entry.size else None)
    return buffer.getvalue()


def deb(files, compression="gz", mode=0o644):
    data = tar(files, mode)
    parts = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": gzip.compress(tar({"control": b"Package: made-up\n"}), mtime=0),
        f"data.tar.{compression}".rstrip("."): COMPRESSORS[compression](data) if compression else data,
    }
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(body):<10}`\n".encode() + body + b"\n" * (len(body) % 2)
        for name, body in parts.items()
    )


def rpm(files, compression="zst"):
    entries = [cpio.entry(name, stat.S_IFREG | 0o644, 1, content) for name, content in files.items()]
    return rpm_around(COMPRESSORS[compression](b"".join([*entries, cpio.entry(cpio.TRAILER, 0, 0)])))


def rpm_around(payload):
    digest = hashlib.sha256(payload).hexdigest().encode() + b"\0"
    signature = b"\x8e\xad\xe8\x01" + bytes(12)
    header = b"\x8e\xad\xe8\x01" + struct.pack(">7I", 0, 1, len(digest), 5092, 8, 0, 1) + digest
    return b"\xed\xab\xee\xdb".ljust(96, b"\0") + signature + header + payload


def apt_suite(suite, component, name, debs):
    """The files of a mirror, by their paths. `debs` has each version's bytes."""
    files = {f"/pool/{name}_{version}_amd64.deb": data for version, data in debs.items()}
    index = gzip.compress(
        "\n".join(
            f"Package: {name}\nVersion: {version}\nFilename: {path[1:]}\n"
            f"SHA256: {hashlib.sha256(files[path]).hexdigest()}\n"
            for version, path in zip(debs, files, strict=True)
        ).encode()
    )
    path = f"{component}/binary-amd64/Packages.gz"
    release = f"Suite: {suite}\nSHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} {path}\n"
    return files | {f"/dists/{suite}/{path}": index, f"/dists/{suite}/Release": release.encode()}


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    """By path, with its query. Anything else is 404."""
    mishaps: dict = field(default_factory=dict)
    """By path, what goes wrong first: a status, or "cut" for an answer that stops halfway."""
    requests: list = field(default_factory=list)
    logins: set = field(default_factory=set)

    def add(self, files, under=""):
        self.files |= {under + path: data for path, data in files.items()}

    def add_folder(self, folder, under=""):
        files = (file for file in folder.rglob("*") if file.is_file())
        self.add({f"/{file.relative_to(folder)}": file.read_bytes() for file in files}, under)


@contextmanager
def served():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path)
            site.requests.append(path)
            site.logins.add(self.headers["Authorization"])
            mishap = site.mishaps[path].pop(0) if site.mishaps.get(path) else None
            body = site.files.get(path, b"")
            self.send_response(mishap if isinstance(mishap, int) else 200 if path in site.files else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if mishap == "cut" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


@contextmanager
def public_places_on_loopback(monkeypatch, cache):
    """Each public server becomes a folder of one site, such as /snapshot.debian.org, so none is asked."""
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(web, "PAUSES", (0, 0))
    for kind in ("DEBIAN", "UBUNTU", "RPM"):
        monkeypatch.delenv(f"BOOTMATRIX_{kind}_MIRROR", raising=False)
    with served() as site:
        for name, value in vars(download).items():
            if isinstance(value, str) and value.startswith("https://"):
                monkeypatch.setattr(download, name, value.replace("https:/", site.url))
        yield site
