"""The guests of the virtual fleet, and the files that each has while it is up."""

from dataclasses import dataclass
from pathlib import Path

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import suggest


@dataclass(frozen=True)
class Guest:
    name: str
    cpu: str
    """QEMU's model. The vendor is spelt out because KVM would otherwise show the controller's."""
    preferred_port: int
    threads: int = 1
    uefi: bool = False
    user: str = "root"

    @property
    def folder(self) -> Path:
        return fleet_folder() / self.name

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def uefi_variables(self) -> Path:
        return self.folder / "uefi-variables.fd"

    @property
    def added_options(self) -> Path:
        """More of QEMU's options, one word on a line. They are read at each boot, as firmware is."""
        return self.folder / "qemu-options"

    @property
    def console_log(self) -> Path:
        return self.folder / "console.log"

    @property
    def ssh_config(self) -> Path:
        return self.folder / "ssh_config"

    @property
    def ssh_alias(self) -> str:
        return f"bootmatrix-{self.name}"

    @property
    def ssh_command(self) -> list[str]:
        return ["ssh", "-F", str(self.ssh_config), self.ssh_alias]


GUESTS = {
    guest.name: guest
    for guest in (
        Guest("sandybridge", "SandyBridge,vendor=GenuineIntel", 22301),
        Guest("haswell", "Haswell-noTSX,vendor=GenuineIntel", 22302, uefi=True, user="lab"),
        Guest("skylake", "Skylake-Client,vendor=GenuineIntel", 22303),
        Guest("zen", "EPYC,vendor=AuthenticAMD", 22304, threads=2),
    )
}


def fleet_folder() -> Path:
    folder = cache_folder() / "fleet"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def find_guest(name: str) -> Guest:
    if name not in GUESTS:
        raise InputError(f"the virtual fleet has no guest '{name}'. {suggest(name, GUESTS)}")
    return GUESTS[name]
