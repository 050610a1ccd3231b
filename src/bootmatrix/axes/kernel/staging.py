"""Getting a config's kernel ready on a host, without its package manager and its boot menu."""

import re

from pydantic import BaseModel

from bootmatrix.experiment.model import Kernel
from bootmatrix.experiment.supplied_kernel import supplied_kernel
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import run_script, script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux import placing
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles, Kernels
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError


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


def ready_kernel(host: Host, kernels: Kernels, kernel: Kernel, running_release: str) -> ReadyKernel:
    installed = kernels.installed | {running_release: kernels.running}
    if kernel.version:
        release = _installed_release(kernel.version, list(installed))
        return ReadyKernel(files=installed[release], release=release)
    supplied = supplied_kernel(kernel)
    release = supplied.release
    looking = script("kernel_look", release=release, folder=kernels.folder)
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
        unpacking = script("kernel_modules", release=release, checksum=checksum)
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
    building = script("kernel_initramfs", release=release)
    built = run_script(host.shell, building, placing.PLACING_SECONDS, f"build an initramfs for {release}")
    checksum = built["checksum"].split()[0]
    return placing.place_upload_for_loader(host, kernels, "initramfs", checksum, int(built["size"]))
