"""Installs and runs workloads on Windows. The reply of the runs has the same form as on Linux."""

import codecs
import re
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from bootmatrix.host.host import SCRIPT_SECONDS
from bootmatrix.host.shell import WINDOWS_FOLDER, Shell, last_words
from bootmatrix.targets.interface import Delivery, Installed, script_delivery, tool_cache
from bootmatrix.targets.windows.powershell import SCRIPTS, assignments
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.util.record_files import replacing

_PROGRAMS = rf"{WINDOWS_FOLDER}\bin"
_TARBALL = ".tar.gz"
_START_SECONDS = 60
_CLEANUP_SECONDS = 60
# A run starts up, cleans up, and waits for its processes to end.
EXTRA_SECONDS = 2 * _START_SECONDS + _CLEANUP_SECONDS + 40
_DEVICE = re.compile(r"#\d+|[A-Za-z]:|[\\/]+(\.|\?\??)[\\/].*", re.DOTALL)
_FOLDER = re.compile(r'[A-Za-z]:[\\/][^<>:"|?*\x00-\x1f]*')


def fault_as_folder(text: str) -> str | None:
    """Tells a folder from a raw device, which a disk test would overwrite. Returns the end of a sentence."""
    if _FOLDER.fullmatch(text):
        # PowerShell 5.1 started in such a folder works in its own, which is one of Windows'.
        wildcard = re.search(r"[\[\]`]", text)
        return (
            wildcard and f"has a {wildcard[0]}, which PowerShell takes for a pattern. Choose another folder."
        )
    fault = "names a raw device" if _DEVICE.fullmatch(text.strip()) else "is not a full path on a drive"
    return rf"{fault}. Give a folder, such as 'R:\' or 'D:\tests', in single quotes."


def runs_script(role_script: str, environment: dict[str, str], **variables: str | int) -> str:
    settings = {"bootmatrix_programs": _PROGRAMS} | {
        f"env:{name}": text for name, text in environment.items()
    }
    sending = _file("artifacts.ps1") if variables.get("artifacts") else ""
    return _script(
        "runs.ps1",
        sending,
        role_script=role_script,
        one_run=_file("one_run.ps1"),
        functions=assignments(settings) + _file("functions.ps1"),
        process_tree=_file("ProcessTree.cs"),
        start_seconds=_START_SECONDS,
        cleanup_seconds=_CLEANUP_SECONDS,
        **variables,
    )


def install_files(shell: Shell, delivery: Delivery, role: str) -> Installed:
    """Each program gets a folder. The version is the files' checksums, as the host reads them."""
    delivery = without_tarball(delivery)
    files, origin = delivery.files, delivery.origin
    folder = delivery.folder or rf"{_PROGRAMS}\{PureWindowsPath(files[0]).stem}"

    def version_in_place(uploads: list[str]) -> str:
        text = _script("program.ps1", folder=folder, files=files, origin=origin, role=role, uploads=uploads)
        reply = shell.run(text, SCRIPT_SECONDS)
        found = re.findall(r"^file (\S+ [0-9a-f]{12})", reply.output, re.M)
        if reply.status or (uploads and len(found) != len(files)):
            raise BootmatrixError(f"cannot install {files[0]}: {last_words(reply.output)}")
        return ", ".join(found) if len(found) == len(files) else ""

    if version := version_in_place([]):
        return Installed(False, version)
    uploads = delivery.fetch()
    for name, file in uploads.items():
        shell.put(file, rf"{folder}\{name}")
    return Installed(True, version_in_place([f"{name} {sha256_of(file)}" for name, file in uploads.items()]))


def install_script(shell: Shell, name: str, content: bytes) -> tuple[Installed, str]:
    if re.match(rb"\x7fELF|#!(?!.*(pwsh|powershell))", content):
        problem = f"{name} is not PowerShell. Give Windows hosts a script of their own with `windows_script`"
        raise BootmatrixError(printable(problem))
    # Without a byte order mark, 5.1 reads a script in the system's code page.
    name, content = f"{Path(name).stem}.ps1", codecs.BOM_UTF8 + content
    with script_delivery(name, content, rf"{WINDOWS_FOLDER}\scripts\{{}}".format) as delivery:
        return install_files(shell, delivery, "command"), rf"& '{delivery.folder}\{delivery.files[0]}'"


def without_tarball(delivery: Delivery) -> Delivery:
    """Windows 10 had no tar before 1803, so NAME.tar.gz arrives as NAME.zip."""
    tarball, origin = delivery.files[0], delivery.origin
    if not tarball.endswith(_TARBALL):
        return delivery
    name = tarball.removesuffix(_TARBALL) + ".zip"
    return Delivery(
        [name], origin, lambda: {name: _zip(delivery.fetch()[tarball], tool_cache(origin) / name)}
    )


def _zip(tarball: Path, target: Path) -> Path:
    """Nothing is compressed or dated, so every controller makes the same bytes."""
    try:
        with replacing(target) as draft, tarfile.open(tarball) as tar, zipfile.ZipFile(draft, "w") as archive:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    archive.writestr(zipfile.ZipInfo(str(PurePosixPath(member.name))), content.read())
    except (tarfile.TarError, EOFError, zlib.error) as error:
        problem = f"{tarball} is not a whole tar archive. Replace it, or remove it."
        raise BootmatrixError(printable(problem)) from error
    return target


def _script(name: str, before: str = "", /, **variables: str | int | list[str]) -> str:
    return _file("../common.ps1") + assignments(variables) + before + _file(name)


def _file(name: str) -> str:
    return (SCRIPTS / "workloads" / name).read_text(encoding="utf-8")
