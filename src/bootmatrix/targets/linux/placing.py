"""Puts files on a host for its test boots. Each is listed there first, so that `release` finds it."""

import re
from pathlib import Path

from bootmatrix.host.host import Host
from bootmatrix.host.shell import HOST_FOLDER
from bootmatrix.targets.linux.boot_methods.interface import Kernels
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError

UPLOAD = f"{HOST_FOLDER}/upload"
PLACING_SECONDS = 1800
# grub-mkconfig and kernel-install look only at the top of their folder, so these never reach the menu.
_FOLDER = "bootmatrix"


def place_for_loader(host: Host, kernels: Kernels, file: Path, kind: str) -> str:
    """Returns the boot loader's word for it."""
    if kernels.folder is None:
        raise BootmatrixError(
            f"the host's boot partitions stay unmounted, so no {kind} can be put there. Install it instead"
        )
    host.shell.put(file, UPLOAD)
    return place_upload_for_loader(host, kernels, kind, sha256_of(file), file.stat().st_size)


def place_upload_for_loader(host: Host, kernels: Kernels, kind: str, checksum: str, size: int) -> str:
    name = f"{_FOLDER}/{kind}-{checksum[:12]}"
    _place_upload(host, f"{kernels.folder}/{name}", f"{kernels.folder}/{_FOLDER}", checksum, size)
    return kernels.running.beside_kernel(name)


def placed_name(word: str) -> str:
    """Returns the path below the kernels' folder of a file that was placed for the loader, or nothing."""
    found = re.search(rf"{_FOLDER}/\w+-[0-9a-f]{{12}}", word)
    return found[0] if found else ""


def place(host: Host, file: Path, destination: str) -> None:
    host.shell.put(file, UPLOAD)
    _place_upload(host, destination, destination, sha256_of(file), file.stat().st_size)


def _place_upload(host: Host, destination: str, owned: str, checksum: str, size: int) -> None:
    text = script("place_file", owned=owned, destination=destination, checksum=checksum, kib=size // 1024)
    host.run(text, f"write {destination}", PLACING_SECONDS)
