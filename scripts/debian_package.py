"""A package of this system's distribution, unpacked into the cache. Nothing is installed or started."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError


def unpacked(package: str) -> Path:
    """The folder that stands for `/` in the package. It is fetched once, without its dependencies."""
    parent = cache_folder() / "unpacked"
    parent.mkdir(exist_ok=True)
    folder = parent / package
    with FileLock(parent / f"{package}.lock"):
        if not folder.exists():
            if not shutil.which("apt-get"):
                raise BootmatrixError(
                    f"The package {package} is fetched with apt-get, which this system lacks."
                )
            print(f"Unpacking the package {package} into {folder}. Nothing is installed.", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=parent) as scratch:
                _unpack(package, Path(scratch)).replace(folder)
    return folder


def _unpack(package: str, scratch: Path) -> Path:
    def run(*command: str) -> None:
        finished = subprocess.run(
            command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if finished.returncode:
            raise BootmatrixError(
                f"The package {package} could not be fetched:\n{finished.stderr.strip()}\n"
                "Check the network and apt's sources (on Ubuntu the package may be in `universe`)."
            )

    try:
        run("apt-get", "download", package)
    except BootmatrixError:
        # The system's package lists are missing or stale, and only root may renew them: use our own.
        (scratch / "lists" / "partial").mkdir(parents=True)
        apt_get = ["apt-get", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
        run(*apt_get, "update")
        run(*apt_get, "download", package)
    run("dpkg-deb", "--extract", str(next(scratch.glob(f"{package}_*.deb"))), "package")
    return scratch / "package"
