"""The kernel as an axis. It is put on the host without its package manager and its boot menu."""

import hashlib
import re
import shutil
import struct
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from pydantic import BaseModel

from bootmatrix.axes.interface import Axis, Trial, Visit, as_obstacle
from bootmatrix.host.host import Host
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux import placing
from bootmatrix.targets.linux.boot_methods.interface import BootFiles, Kernels
from bootmatrix.targets.linux.shell import script
from bootmatrix.targets.linux.target import Linux
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.archives.unpack import is_package, unpack_package
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.supplied_file import SuppliedFile, read_supplied
from bootmatrix.util.waiting import waiting
from bootmatrix.util.yamltext import nodes, values
from bootmatrix.util.yamltext.nodes import NOTHING, Node, descend
from bootmatrix.util.yamltext.values import as_line, given_fields

_IMAGE, _CONFIG, _MODULES = "vmlinuz", "config", "modules.tar.gz"
# Offsets of the x86 boot protocol.
_SECTOR, _SETUP_SECTORS, _MAGIC, _VERSION_POINTER = 512, 0x1F1, 0x202, 0x20E
_SETUP_BYTES = 1 << 17
# The second offset counts from the PE header, to which the first points.
_PE_POINTER, _SIGNATURE_SIZE = 0x3C, 0xAC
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
                _take_apart(files, Path(scratch)).replace(folder)
    config, modules = (folder / name if (folder / name).exists() else None for name in (_CONFIG, _MODULES))
    return SuppliedKernel(folder / _IMAGE, *_read_version(folder / _IMAGE, str(files[0])), config, modules)


def _take_apart(files: list[Path], scratch: Path) -> Path:
    tree, parts = scratch / "tree", scratch / "parts"
    tree.mkdir()
    parts.mkdir()
    packages = [file for file in files if is_package(file)]
    for package in packages:
        unpack_package(package, tree)
    named = ", ".join(map(str, files))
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


_HERE = Path(__file__).parent


class Kernel(BaseModel):
    version: str = ""
    """It names a kernel that is installed."""
    files: list[SuppliedFile] = []
    initramfs: SuppliedFile | None = None

    def __str__(self) -> str:
        return self.version or " + ".join(map(str, filter(None, [*self.files, self.initramfs])))


_RELEASE = re.compile(r"[0-9][\w.+~-]*", re.ASCII)


def read_kernel(node: Node, problems: Problems) -> Kernel | None:
    if not isinstance(node, nodes.Mapping):
        version = as_line(node, "'kernel'", problems)
        if version and not _RELEASE.fullmatch(version):
            problems.add(
                node.line,
                f"{quoted(version)} is not a kernel's version. Write it as `uname -r` prints it, "
                "or {file: PATH} for a package or an image.",
            )
        return Kernel(version=version) if version else None
    fields = given_fields(node, "'kernel'", ("file", "initramfs"), problems)
    listed = values.as_items(fields.get("file", NOTHING), "'file'", problems)
    if fields and not listed:
        problems.add(node.line, "'kernel' names no package or image. Add `file: PATH`.")
    files = [file for item in listed if (file := read_supplied(item, problems, require_kernel_file))]
    initramfs = read_supplied(fields["initramfs"], problems) if "initramfs" in fields else None
    return Kernel(files=files, initramfs=initramfs) if files else None


def kernel_as_given(kernel: Kernel) -> str | dict[str, str | list[str]]:
    if kernel.version:
        return kernel.version
    files = [file.given for file in kernel.files]
    initramfs = {"initramfs": kernel.initramfs.given} if kernel.initramfs else {}
    return {"file": files[0] if len(files) == 1 else files, **initramfs}


class ReadyKernel(BaseModel):
    files: BootFiles
    release: str
    build: str = ""
    """It is unknown for a kernel that is installed."""

    def problem_with(self, state: ObservedState) -> str:
        if state.kernel != self.release:
            return f"Kernel {self.release} was wanted, and {state.kernel} is running."
        if self.build and state.kernel_build != self.build:
            return (
                f"The build {self.build!r} of the kernel was wanted, and {state.kernel_build!r} is running."
            )
        return ""


class _StagedKernels(BaseModel):
    ready: dict[str, ReadyKernel] = {}


class KernelAxis(Axis):
    kernel: Kernel | None = None

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(kernel=read_kernel(descend(node, "kernel"), problems))

    def things_set(self) -> list[str]:
        return ["the kernel"] if self.kernel else []

    def as_given(self) -> dict[str, Any]:
        return {"kernel": kernel_as_given(self.kernel)} if self.kernel else {}

    def in_words(self) -> list[str]:
        return [f"kernel {self.kernel}"] if self.kernel else []

    @classmethod
    def fetch(cls, configs: Sequence[Self]) -> None:
        for kernel in {str(config.kernel): config.kernel for config in configs}.values():
            if kernel and kernel.files:
                supplied_kernel(kernel)

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        ready = visit.memory(_StagedKernels).ready
        for name, config in configs.items():
            if (kernel := config.kernel) and str(kernel) not in ready:
                try:
                    ready[str(kernel)] = _put_on_host(host, visit.linux, kernel)
                except BootmatrixError as error:
                    visit.rule_out(name, as_obstacle(error))

    def ask(self, trial: Trial) -> None:
        trial.request.kernel = str(self.kernel or "")

    def set_up(self, trial: Trial) -> None:
        if self.kernel:
            trial.boot.kernel = trial.visit.memory(_StagedKernels).ready[str(self.kernel)].files

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        ready = trial.visit.memory(_StagedKernels).ready
        return [ready[str(self.kernel)].problem_with(state)] if self.kernel else []


def _put_on_host(host: Host, linux: Linux, kernel: Kernel) -> ReadyKernel:
    kernels = linux.kernels
    installed = kernels.installed | {linux.home.kernel: kernels.running}
    if kernel.version:
        release = _installed_release(kernel.version, list(installed))
        if linux.secure_boot and kernels.folder is not None and release != linux.home.kernel:
            reading = script(_HERE / "kernel_header", file=kernels.path_of(installed[release]))
            _require_signed(release, bytes.fromhex(host.run(reading, "read the kernel")["header"]))
        return ReadyKernel(files=installed[release], release=release)
    supplied = supplied_kernel(kernel)
    release = supplied.release
    if linux.secure_boot:
        _require_signed(release, _setup(supplied.image))
    looking = script(_HERE / "kernel_look", release=release, folder=kernels.folder or "/boot")
    found = host.run(looking, "look for the kernel")
    checksum = sha256_of(supplied.image)
    if supplied.modules and found["modules"] and checksum not in found["checksum"]:
        raise BootmatrixError(
            f"/lib/modules/{release} belongs to another build of that kernel. "
            "Give this one its own release, with CONFIG_LOCALVERSION, or remove the folder if it is stale"
        )
    if supplied.modules and not found["modules"] and (lacking := found["lacking"].split()):
        raise BootmatrixError(
            f"the host has no {' and no '.join(lacking)}, which the modules of {release} need. "
            f"Install {' and '.join(lacking).replace('depmod', 'kmod')} there"
        )
    host.say(f"unpacking the kernel {release}")
    image = placing.place_for_loader(host, kernels, supplied.image, "kernel")
    # An image with no modules of its own has those of its release, or all that it needs built in.
    files = BootFiles(kernel=image, initrds=installed.get(release, kernels.running).initrds)
    if supplied.config and not found["config"]:
        placing.place(host, supplied.config, f"/boot/config-{release}")
    if supplied.modules and not found["modules"]:
        host.shell.put(supplied.modules, placing.UPLOAD)
        unpacking = script(_HERE / "kernel_modules", release=release, checksum=checksum)
        host.run(unpacking, "unpack the kernel's modules", placing.PLACING_SECONDS)
    if kernel.initramfs:
        files = files.with_initramfs(
            placing.place_for_loader(host, kernels, kernel.initramfs.path, "initramfs")
        )
    elif (supplied.modules and release not in installed) or (kernels.running.is_unified and found["modules"]):
        files = files.with_initramfs(_build_initramfs(host, kernels, release))
    return ReadyKernel(files=files, release=release, build=supplied.build)


def _require_signed(release: str, header: bytes) -> None:
    """Only the firmware and shim know whose signatures they trust, so any signature passes."""
    start = int.from_bytes(header[_PE_POINTER : _PE_POINTER + 4], "little")
    size = header[start + _SIGNATURE_SIZE : start + _SIGNATURE_SIZE + 4]
    if header[start : start + 4] != b"PE\0\0" or not any(size):
        raise BootmatrixError(
            f"the kernel {release} is not signed, and the host's Secure Boot would refuse it. Take a signed "
            "package, sign the image with a key that `mokutil --import` has enrolled, or turn Secure Boot off"
        )


def _installed_release(version: str, releases: list[str]) -> str:
    if version in releases:
        return version
    matching = [release for release in releases if re.match(rf"{re.escape(version)}[.+~_-]", release)]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise BootmatrixError(f"several kernels are {version}: {', '.join(matching)}. Name one in full")
    raise BootmatrixError(
        f"the kernel {version} is not in the boot menu, which has {', '.join(releases)}. "
        "Install it, or give its package as {file: PATH}"
    )


def _build_initramfs(host: Host, kernels: Kernels, release: str) -> str:
    building = script(_HERE / "kernel_initramfs", release=release)
    built = host.run(building, f"build an initramfs for {release}", placing.PLACING_SECONDS)
    checksum = built["checksum"].split()[0]
    return placing.place_upload_for_loader(host, kernels, "initramfs", checksum, int(built["size"]))


def supplied_kernel(kernel: Kernel) -> SuppliedKernel:
    for file in filter(None, [*kernel.files, kernel.initramfs]):
        file.require_unchanged()
    return unpack_kernel([file.path for file in kernel.files])
