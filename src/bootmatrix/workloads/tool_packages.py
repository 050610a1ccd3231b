"""Unpacking on the controller, so that a Windows host needs no installer and no tar."""

import shutil
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.host_scripts import last_words


def cache_for(checksum: str) -> Path:
    """The folder for a package, and for what is made of it."""
    folder = cache_folder() / "tools" / checksum.lower()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def repack_as_zip(tarball: Path, target: Path) -> Path:
    """Its regular files. Nothing is compressed or dated, so every controller makes the same bytes."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        try:
            with tarfile.open(tarball) as source, zipfile.ZipFile(draft, "w") as archive:
                for member in source:
                    if member.isfile() and (content := source.extractfile(member)):
                        archive.writestr(zipfile.ZipInfo(str(PurePosixPath(member.name))), content.read())
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise BootmatrixError(
                printable(f"{tarball} is not a whole tar archive. Replace it, or remove it.")
            ) from error
        return draft.replace(target)


def unpack(package: Path, members: dict[str, PurePosixPath], folder: Path) -> dict[str, Path]:
    """Each member is the end of one path in the package. It becomes the file of its key in the folder."""
    folder.mkdir(exist_ok=True)
    # Several hosts may unpack at once. The renames let none of them see half a file.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        (_extract_msi if package.suffix.lower() == ".msi" else _extract_zip)(package, Path(scratch))
        # On Windows, case and the kind of slash do not count.
        paths = {
            "/" + str(file.relative_to(scratch)).replace("\\", "/").lower(): file
            for file in Path(scratch).rglob("*")
            if file.is_file()
        }
        for name, member in members.items():
            found = [file for path, file in paths.items() if path.endswith(f"/{member}".lower())]
            if len(found) != 1:
                raise BootmatrixError(
                    f"it has {len(found)} files named {member}. Correct the role's `member`"
                )
            found[0].replace(folder / name)
    return {name: folder / name for name in members}


def _extract_zip(package: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(package) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise BootmatrixError(f"{error}. Correct the role's `url`") from error


def _extract_msi(package: Path, folder: Path) -> None:
    if shutil.which("msiextract") is None:
        raise BootmatrixError(
            "the controller has no msiextract. On Debian and Ubuntu: sudo apt-get install msitools"
        )
    finished = subprocess.run(
        ["msiextract", "--directory", folder, package],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if finished.returncode:
        raise BootmatrixError(last_words(finished.stderr).rstrip("."))
