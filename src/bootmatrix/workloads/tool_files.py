"""Putting one file, such as a jar or a tarball, among a host's programs."""

from bootmatrix.host.shell import Shell, System
from bootmatrix.workloads.installed import Installed
from bootmatrix.workloads.linux_files import FileToSend, place
from bootmatrix.workloads.tool_packages import cache_for, repack_as_zip
from bootmatrix.workloads.windows_files import Delivery, deliver

_TARBALL = ".tar.gz"
_SECONDS = 300


def send_file(shell: Shell, file: FileToSend, role: str, system: System) -> Installed:
    if system == "windows":
        return deliver(shell, for_windows(file), role)
    return place(shell, file, role, _SECONDS, source=file.name)


def for_windows(file: FileToSend) -> Delivery:
    """Windows 10 had no tar before 1803, so NAME.tar.gz arrives as NAME.zip."""
    if not file.name.endswith(_TARBALL):
        return Delivery([file.name], file.checksum, lambda: {file.name: file.fetch()})
    name = file.name.removesuffix(_TARBALL) + ".zip"
    return Delivery(
        [name], file.checksum, lambda: {name: repack_as_zip(file.fetch(), cache_for(file.checksum) / name)}
    )
