"""What a kernel's package or image holds, read without installing it."""

import hashlib
import io
import re
import shutil
import struct
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from bootmatrix.targets.linux.probe import build_id_in
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.archives.streams import decompressed, reading
from bootmatrix.util.archives.unpack import is_package, unpack_package
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.waiting import waiting

_IMAGE, _CONFIG, _MODULES = "vmlinuz", "config", "modules.tar.gz"
# Offsets of the x86 boot protocol.
_SECTOR, _SETUP_SECTORS, _MAGIC, _VERSION_POINTER = 512, 0x1F1, 0x202, 0x20E
_PAYLOAD = 0x248
_SETUP_BYTES = 1 << 17
# The second offset counts from the PE header, to which the first points.
_PE_POINTER, _SIGNATURE_SIZE = 0x3C, 0xAC
_ELF_HEADER_BYTES, _NOTE_SEGMENT = 4096, 4
_VERSION = re.compile(rb"([0-9][\w.+~-]*) \(.*?\) (#[^\0\n]*)")


@dataclass(frozen=True)
class SuppliedKernel:
    image: Path
    release: str
    build: str
    """It is what `uname -v` will print, and tells two builds of one release apart."""
    config: Path | None
    modules: Path | None
    """This archive holds what belongs in /lib/modules/RELEASE."""

    @property
    def header(self) -> bytes:
        return _setup(self.image)

    def build_id(self) -> str:
        """Reads it from the notes of the compressed kernel. The vDSOs in there have ids of their own."""
        image = self.image.read_bytes()
        offset, size = struct.unpack_from("<2I", image, _PAYLOAD)
        start = (image[_SETUP_SECTORS] + 1) * _SECTOR + offset
        stream = decompressed(io.BytesIO(payload := image[start : start + size]), payload)
        with reading(self.image):
            if (header := stream.read(_ELF_HEADER_BYTES)).startswith(b"\x7fELF"):
                table, entry_size, entries = struct.unpack_from("<Q14x2H", header, 32)
                for number in range(entries):
                    kind, place, length = struct.unpack_from("<I4xQ16xQ", header, table + number * entry_size)
                    if kind == _NOTE_SEGMENT:
                        stream.seek(place)
                        return build_id_in(stream.read(length))
        return ""


def require_kernel_file(file: Path) -> None:
    """Checks as much as can be told without unpacking anything."""
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a kernel's package or its image.")
    if not is_package(file):
        _read_version(file, str(file))


@waiting("for the controller to unpack a kernel")
def unpack_kernel(files: list[Path]) -> SuppliedKernel:
    """Several files are parts of one kernel: some distributions package the modules apart."""
    checksum = hashlib.sha256(" ".join(sorted(map(sha256_of, files))).encode()).hexdigest()
    folder = cache_folder() / "kernels" / checksum
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                take_apart(files, Path(scratch), ", ".join(map(str, files))).replace(folder)
    return taken_apart(folder, str(files[0]))


def taken_apart(folder: Path, named: str) -> SuppliedKernel:
    config, modules = (folder / name if (folder / name).exists() else None for name in (_CONFIG, _MODULES))
    return SuppliedKernel(folder / _IMAGE, *_read_version(folder / _IMAGE, named), config, modules)


def kernel_files_in(folder: Path) -> list[Path]:
    """A build can leave other files beside them, and packages of debugging symbols that fill gigabytes."""
    files = (file for file in sorted(folder.iterdir()) if not re.search("-dbg_|-debuginfo-", file.name))
    return [file for file in files if is_package(file) or _is_image(file)]


def take_apart(files: list[Path], scratch: Path, named: str) -> Path:
    """What is already under `tree` in the scratch folder counts as unpacked."""
    tree, parts = scratch / "tree", scratch / "parts"
    tree.mkdir(exist_ok=True)
    parts.mkdir()
    packages = [file for file in files if is_package(file)]
    for package in packages:
        unpack_package(package, tree)
    found = [*(file for file in files if file not in packages), *filter(_is_image, tree.rglob("vmlinu[xz]*"))]
    images = {sha256_of(image): image for image in found}
    if len(images) != 1:
        raise InputError(
            f"{named}: holds {len(images) or 'no'} kernel images for x86. Name the package that has "
            "vmlinuz (not a metapackage), and that of its modules if they are apart."
        )
    [image] = images.values()
    release, _ = _read_version(image, named)
    shutil.copyfile(image, parts / _IMAGE)
    modules = [folder for top in ("lib", "usr/lib") if (folder := tree / top / "modules" / release).is_dir()]
    configs = [tree / "boot" / f"config-{release}", *(folder / "config" for folder in modules)]
    if config := next(filter(Path.is_file, configs), None):
        shutil.copyfile(config, parts / _CONFIG)
    if any(any(folder.rglob("*.ko*")) for folder in modules):
        with tarfile.open(parts / _MODULES, "w:gz", compresslevel=1) as archive:
            for folder in modules:
                # On a host, the image in this folder is the sign of an installed kernel.
                (folder / _IMAGE).unlink(missing_ok=True)
                archive.add(folder, ".", filter=_as_roots)
    elif stray := next(tree.rglob("*.ko*"), None):
        raise InputError(
            f"{named}: {stray.relative_to(tree)} is not a module of {release}. Check the versions."
        )
    return parts


def _as_roots(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


def _is_image(file: Path) -> bool:
    return file.is_file() and _setup(file)[_MAGIC : _MAGIC + 4] == b"HdrS"


def _setup(file: Path) -> bytes:
    with file.open("rb") as image:
        return image.read(_SETUP_BYTES)


def _read_version(image: Path, name: str) -> tuple[str, str]:
    setup = _setup(image).ljust(_SETUP_BYTES, b"\0")
    if not _is_image(image):
        raise InputError(f"{name}: neither a .deb, an .rpm nor a bzImage for x86. Name one of these.")
    setup_sectors, paragraphs = struct.unpack_from("<B2xI", setup, _SETUP_SECTORS)
    if image.stat().st_size <= (setup_sectors + 1) * _SECTOR + (paragraphs - 1) * 16:
        raise InputError(f"{name}: the kernel image is cut short. Fetch or build it again.")
    [pointer] = struct.unpack_from("<H", setup, _VERSION_POINTER)
    version = _VERSION.match(setup, pointer + _SECTOR)
    if version is None:
        raise InputError(f"{name}: the image does not tell its version, so no boot of it could be proven.")
    return version[1].decode(), version[2].decode(errors="replace").strip()


def require_signed(release: str, header: bytes) -> None:
    """Only the firmware and shim know whose signatures they trust, so any signature passes."""
    start = int.from_bytes(header[_PE_POINTER : _PE_POINTER + 4], "little")
    size = header[start + _SIGNATURE_SIZE : start + _SIGNATURE_SIZE + 4]
    if header[start : start + 4] != b"PE\0\0" or not any(size):
        raise BootmatrixError(
            f"the kernel {release} is not signed, and the host's Secure Boot would refuse it. Take a signed "
            "package, sign the image with a key that `mokutil --import` has enrolled, or turn Secure Boot off"
        )
