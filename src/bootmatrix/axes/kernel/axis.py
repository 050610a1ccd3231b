"""The kernel as an axis. It is put on the host without its package manager and its boot menu."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.interface import Axis, Trial, Visit, as_obstacle
from bootmatrix.axes.kernel.supplied import SuppliedKernel, require_kernel_file, unpack_kernel
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.shell import run_script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux import placing
from bootmatrix.targets.linux.boot_methods.interface import BootFiles, Kernels
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.supplied_file import SuppliedFile, read_supplied
from bootmatrix.util.yamltext import nodes, values
from bootmatrix.util.yamltext.nodes import NOTHING, Node, descend
from bootmatrix.util.yamltext.values import as_line, given_fields

_HERE = Path(__file__).parent


class Kernel(BaseModel):
    version: str = ""
    """Of one that is installed."""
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
    """Unknown for one that is installed."""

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
                with as_obstacle() as obstacle:
                    ready[str(kernel)] = _put_on_host(host, visit.linux.kernels, kernel, visit.home.kernel)
                visit.rule_out(name, obstacle.text)

    def ask(self, trial: Trial) -> None:
        trial.request.kernel = str(self.kernel or "")

    def set_up(self, trial: Trial) -> None:
        if self.kernel:
            trial.boot.kernel = trial.visit.memory(_StagedKernels).ready[str(self.kernel)].files

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        ready = trial.visit.memory(_StagedKernels).ready
        return [ready[str(self.kernel)].problem_with(state)] if self.kernel else []


def _put_on_host(host: Host, kernels: Kernels, kernel: Kernel, running_release: str) -> ReadyKernel:
    installed = kernels.installed | {running_release: kernels.running}
    if kernel.version:
        release = _installed_release(kernel.version, list(installed))
        return ReadyKernel(files=installed[release], release=release)
    supplied = supplied_kernel(kernel)
    release = supplied.release
    looking = script(_HERE / "kernel_look", release=release, folder=kernels.folder)
    found = run_script(host.shell, looking, SCRIPT_SECONDS, "look for the kernel")
    checksum = sha256_of(supplied.image)
    if supplied.modules and found["modules"] and checksum not in found["checksum"]:
        raise BootmatrixError(
            f"/lib/modules/{release} belongs to another build of that kernel. "
            "Give this one its own release, with CONFIG_LOCALVERSION, or remove the folder if it is stale"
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
        run_script(host.shell, unpacking, placing.PLACING_SECONDS, "unpack the kernel's modules")
    if kernel.initramfs:
        files = files.with_initramfs(
            placing.place_for_loader(host, kernels, kernel.initramfs.path, "initramfs")
        )
    elif supplied.modules and release not in installed:
        files = files.with_initramfs(_build_initramfs(host, kernels, release))
    return ReadyKernel(files=files, release=release, build=supplied.build)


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
    built = run_script(host.shell, building, placing.PLACING_SECONDS, f"build an initramfs for {release}")
    checksum = built["checksum"].split()[0]
    return placing.place_upload_for_loader(host, kernels, "initramfs", checksum, int(built["size"]))


def supplied_kernel(kernel: Kernel) -> SuppliedKernel:
    for file in filter(None, [*kernel.files, kernel.initramfs]):
        if sha256_of(file.path) != file.sha256:
            raise BootmatrixError(f"{file.path} has changed since the sweep began. Put it back as it was")
    return unpack_kernel([file.path for file in kernel.files])
