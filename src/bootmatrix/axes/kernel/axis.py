"""The kernel as an axis. It is put on the host without its package manager and its boot menu."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.interface import Axis, BuiltFrom, Trial, Undone, Visit, as_obstacle
from bootmatrix.axes.kernel.building import Build, BuildError, cancel_builds, portable
from bootmatrix.axes.kernel.images import SuppliedKernel, require_kernel_file, require_signed, unpack_kernel
from bootmatrix.axes.kernel.source import SOURCE_KEYS, KernelSource, read_source
from bootmatrix.host.host import Host
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import Target
from bootmatrix.targets.linux import placing
from bootmatrix.targets.linux.boot_methods.interface import BootFiles, Kernels
from bootmatrix.targets.linux.shell import script
from bootmatrix.targets.linux.target import Linux
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.git import is_url
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.record_files import replacing
from bootmatrix.util.supplied_file import SuppliedFile, read_supplied
from bootmatrix.util.textfile import read_text
from bootmatrix.util.yamltext import nodes, values
from bootmatrix.util.yamltext.nodes import NOTHING, Node, descend
from bootmatrix.util.yamltext.values import as_line, given_fields

_HERE = Path(__file__).parent
_COMPILER = "compiler"


class Kernel(BaseModel):
    version: str = ""
    """It names a kernel that is installed."""
    files: list[SuppliedFile] = []
    source: KernelSource | None = None
    initramfs: SuppliedFile | None = None

    def __str__(self) -> str:
        return self.version or " + ".join(map(str, filter(None, [*self.files, self.source, self.initramfs])))


_RELEASE = re.compile(r"[0-9][\w.+~-]*", re.ASCII)


def read_kernel(node: Node, problems: Problems) -> Kernel | None:
    if not isinstance(node, nodes.Mapping):
        version = as_line(node, "'kernel'", problems)
        if version and not _RELEASE.fullmatch(version):
            problems.add(
                node.line,
                f"{quoted(version)} is not a kernel's version. Write it as `uname -r` prints it, "
                "{file: PATH} for a package or an image, or {git: PATH, ref: REF} to build one.",
            )
        return Kernel(version=version) if version else None
    fields = given_fields(node, "'kernel'", ("file", "initramfs", *SOURCE_KEYS), problems)
    initramfs = read_supplied(fields["initramfs"], problems) if "initramfs" in fields else None
    if of_source := [key for key in SOURCE_KEYS if key in fields]:
        if "file" in fields or "git" not in fields:
            problems.add(
                node.line, f"'{of_source[0]}' is for a kernel that is built. Give `git` and no `file`."
            )
            return None
        source = read_source(fields, problems)
        return Kernel(source=source, initramfs=initramfs) if source else None
    listed = values.as_items(fields.get("file", NOTHING), "'file'", problems)
    if fields and not listed:
        problems.add(node.line, "'kernel' names no package or image. Add `file: PATH`.")
    files = [file for item in listed if (file := read_supplied(item, problems, require_kernel_file))]
    return Kernel(files=files, initramfs=initramfs) if files else None


def kernel_as_given(kernel: Kernel) -> str | dict[str, Any]:
    if kernel.version:
        return kernel.version
    files = [file.given for file in kernel.files]
    initramfs = {"initramfs": kernel.initramfs.given} if kernel.initramfs else {}
    if kernel.source:
        return kernel.source.as_given() | initramfs
    return {"file": files[0] if len(files) == 1 else files, **initramfs}


class ReadyKernel(BaseModel):
    files: BootFiles
    release: str
    build: str = ""
    """It is unknown for a kernel that is installed."""
    build_id: str = ""
    """Only a kernel that was built from source has this."""

    def problem_with(self, state: ObservedState) -> str:
        if state.kernel != self.release:
            return f"Kernel {self.release} was wanted, and {state.kernel} is running."
        if self.build and state.kernel_build != self.build:
            return (
                f"The build {self.build!r} of the kernel was wanted, and {state.kernel_build!r} is running."
            )
        if self.build_id and state.kernel_build_id != self.build_id:
            running = state.kernel_build_id or "one that tells none"
            return f"The kernel with the build ID {self.build_id} was wanted, and {running} is running."
        return ""


class _StagedKernels(BaseModel):
    ready: dict[str, ReadyKernel] = {}
    host_config: Path | None = None
    """This copy of the host's own .config is made at home, since a test boot may run another kernel."""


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
    def pin(cls, configs: Sequence[Self], pins: dict[str, str], *, offline: bool = False) -> None:
        for source in (config.kernel.source for config in configs if config.kernel and config.kernel.source):
            if not (offline and is_url(source.address)):
                pins[source.pin] = source.checked_commit(pins)

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        ready = visit.memory(_StagedKernels).ready
        for name, config in configs.items():
            if (kernel := config.kernel) and str(kernel) not in ready:
                # A kernel that does not build is a mistake, so it ends the sweep before any boot.
                built = _built(host, visit, kernel.source) if kernel.source else None
                try:
                    ready[str(kernel)] = _put_on_host(host, visit.linux, kernel, built)
                except BootmatrixError as error:
                    visit.rule_out(name, as_obstacle(error))

    @classmethod
    def stage_next(
        cls, host: Host, visit: Visit, now: Sequence[Self], soon: Sequence[Self], running: Sequence[Self]
    ) -> None:
        ready = visit.memory(_StagedKernels).ready
        wanted = {str(config.kernel) for config in (*now, *soon, *running)}
        for name in [name for name in ready if name not in wanted and ready[name].build_id]:
            _take_off_host(host, visit.linux, ready.pop(name), list(ready.values()))
        for kernel in (config.kernel for config in now):
            if kernel and kernel.source and str(kernel) not in ready:
                ready[str(kernel)] = _put_on_host(
                    host, visit.linux, kernel, _built(host, visit, kernel.source)
                )
        # A guest shares its machine's CPUs with a build there.
        if host.settings.guest and not host.builder.ssh:
            return
        for kernel in (config.kernel for config in soon):
            if kernel and kernel.source and str(kernel) not in ready:
                with suppress(BuildError):
                    _build_of(host, visit, kernel.source).start()

    def built_from(self, address: str, commit: str) -> Self:
        """Returns it with the kernel of this commit, which is built as any kernel from git that it has."""
        kernel, place = self.kernel, {"git": Path(address).name, "address": address, "ref": commit}
        if kernel and kernel.source:
            kernel = kernel.model_copy(update={"source": kernel.source.model_copy(update=place)})
        else:
            kernel = Kernel(source=KernelSource.model_validate(place))
        return self.model_copy(update={"kernel": kernel})

    def ask(self, trial: Trial) -> None:
        trial.request.kernel = str(self.kernel or "")
        if self.kernel and (source := self.kernel.source):
            commit, compiler = (trial.visit.pins.get(name, "") for name in (source.pin, _COMPILER))
            trial.request.built_from = BuiltFrom(git=source.address, commit=commit, compiler=compiler)

    def set_up(self, trial: Trial) -> None:
        if self.kernel:
            trial.boot.kernel = trial.visit.memory(_StagedKernels).ready[str(self.kernel)].files

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        ready = trial.visit.memory(_StagedKernels).ready
        return [ready[str(self.kernel)].problem_with(state)] if self.kernel else []

    @classmethod
    def undo(cls, host: Host, target: Target, *, may_ask: bool) -> Undone:
        cancel_builds(host)
        return Undone()


def _build_of(host: Host, visit: Visit, source: KernelSource) -> Build:
    if source.config:
        source.config.require_unchanged()
    commit = visit.pins[source.pin] = source.commit(visit.pins)
    return Build(
        host, source, commit, read_text(source.config.path if source.config else _host_config(host, visit))
    )


def _built(host: Host, visit: Visit, source: KernelSource) -> SuppliedKernel:
    build = _build_of(host, visit, source)
    kernel = build.kernel()
    if not kernel.build_id():
        raise BootmatrixError(
            f"the build ID of {build} cannot be read, so no boot of it could be proven. "
            "Have the kernel compressed with gzip, xz or zstd"
        )
    # The lab's own command may use another compiler than the machine's, and then the config tells it.
    told = re.search(
        r'^CONFIG_CC_VERSION_TEXT="(.+)"', read_text(kernel.config) if kernel.config else "", re.M
    )
    compiler = told[1] if told else build.compiler
    if visit.pins.setdefault(_COMPILER, compiler) != compiler:
        raise BootmatrixError(
            f"{build} was compiled by {compiler}, and another of the sweep by {visit.pins[_COMPILER]}. "
            "That would pose as an effect. Build all with one compiler"
        )
    return kernel


def _host_config(host: Host, visit: Visit) -> Path:
    staged = visit.memory(_StagedKernels)
    if not (staged.host_config and staged.host_config.exists()):
        reading = script(_HERE / "kernel_config", release=visit.home.kernel)
        text = portable(host.run(reading, "read the kernel's config")["config"])
        staged.host_config = (
            cache_folder() / "kernels" / f"{hashlib.sha256(text.encode()).hexdigest()}.config"
        )
        with replacing(staged.host_config) as draft:
            draft.write_text(text, encoding="utf-8")
    return staged.host_config


def _take_off_host(host: Host, linux: Linux, kernel: ReadyKernel, staying: list[ReadyKernel]) -> None:
    """A long search would otherwise fill /boot. Two commits can give one kernel, and so share its files."""
    used = {word for each in staying for word in (each.files.kernel, *each.files.initrds)}
    names = [
        placing.placed_name(word) for word in (kernel.files.kernel, *kernel.files.initrds) if word not in used
    ]
    release = kernel.release * all(each.release != kernel.release for each in staying)
    removing = script(
        _HERE / "kernel_remove", folder=linux.kernels.folder or "", names=" ".join(names), release=release
    )
    host.run(removing, f"remove the kernel {kernel.release}")


def _put_on_host(host: Host, linux: Linux, kernel: Kernel, built: SuppliedKernel | None) -> ReadyKernel:
    kernels = linux.kernels
    installed = kernels.installed | {linux.home.kernel: kernels.running}
    if kernel.version:
        release = _installed_release(kernel.version, list(installed))
        if linux.secure_boot and kernels.folder is not None and release != linux.home.kernel:
            reading = script(_HERE / "kernel_header", file=kernels.path_of(installed[release]))
            require_signed(release, bytes.fromhex(host.run(reading, "read the kernel")["header"]))
        return ReadyKernel(files=installed[release], release=release)
    supplied = built or supplied_kernel(kernel)
    release, build_id = supplied.release, built.build_id() if built else ""
    if linux.secure_boot:
        require_signed(release, supplied.header)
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
    return ReadyKernel(files=files, release=release, build=supplied.build, build_id=build_id)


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
