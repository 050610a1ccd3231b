"""The system programs that the virtual fleet runs, and the packages that they come from."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from bootmatrix.util.errors import BootmatrixError

DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
UEFI_FIRMWARE = "/usr/share/OVMF/OVMF_CODE_4M.fd"
UEFI_VARIABLES = "/usr/share/OVMF/OVMF_VARS_4M.fd"

NEEDED_TO_RUN = {
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-img": "qemu-utils",
    "qemu-io": "qemu-utils",
    "ssh": "openssh-client",
    "ssh-keygen": "openssh-client",
    UEFI_FIRMWARE: "ovmf",
}
NEEDED_TO_BUILD = {
    "mmdebstrap": "mmdebstrap",
    "fakeroot": "fakeroot",
    "sfdisk": "fdisk",
    "mkfs.ext4": "e2fsprogs",
    "mformat": "mtools",
    DEBIAN_KEYRING: "debian-archive-keyring",
}


def _search_path() -> str:
    """An ordinary user's PATH lacks the folders that hold mkfs and sfdisk."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def require(packages_by_file: Mapping[str, str]) -> None:
    missing = {
        package
        for file, package in packages_by_file.items()
        if not (Path(file).exists() if file.startswith("/") else shutil.which(file, path=_search_path()))
    }
    if missing:
        raise BootmatrixError(
            "the virtual fleet needs system packages that are missing. Install them with:\n"
            f"  sudo apt-get install --no-install-recommends {' '.join(sorted(missing))}"
        )


def run_tool(command: Sequence[str | Path], folder: Path | None = None) -> None:
    finished = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": _search_path()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if finished.returncode:
        raise BootmatrixError(f"{command[0]} failed:\n{last_lines(finished.stdout)}")


def last_lines(text: str, count: int = 12) -> str:
    return "\n".join(f"  {line}" for line in text.strip().splitlines()[-count:])
