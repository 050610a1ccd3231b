"""Putting a program's files on a Windows host, where the roles' scripts find them by name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from bootmatrix.host.shell import Shell
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.host_scripts import last_words
from bootmatrix.workloads.installed import Installed
from bootmatrix.workloads.windows_scripts import PROGRAMS_FOLDER, windows_script

_SECONDS = 300


@dataclass(frozen=True)
class Delivery:
    files: list[str]
    """The program, then what it needs beside it."""
    origin: str
    """Checksums of what the files come from."""
    fetch: Callable[[], dict[str, Path]]
    """The files by name. Called only if the host lacks them."""


def as_they_are(files: dict[str, Path]) -> Delivery:
    return Delivery(list(files), " ".join(map(sha256_of, files.values())), lambda: files)


def deliver(shell: Shell, delivery: Delivery, role: str) -> Installed:
    """One call if the files are in place. The version is their checksums, as the host reads them."""
    program = delivery.files[0]
    folder = rf"{PROGRAMS_FOLDER}\{PureWindowsPath(program).stem}"

    def version_in_place(uploads: list[str]) -> str:
        script = windows_script(
            "program.ps1",
            folder=folder,
            files=delivery.files,
            origin=delivery.origin,
            role=role,
            uploads=uploads,
        )
        reply = shell.run(script, _SECONDS)
        found = re.findall(r"^file (\S+ [0-9a-f]{12})", reply.output, re.M)
        if reply.status or (uploads and len(found) != len(delivery.files)):
            raise BootmatrixError(f"cannot install {program}: {last_words(reply.output)}")
        return ", ".join(found) if len(found) == len(delivery.files) else ""

    if version := version_in_place([]):
        return Installed(False, version)
    uploads = delivery.fetch()
    for name, file in uploads.items():
        shell.put(file, rf"{folder}\{name}")
    return Installed(True, version_in_place([f"{name} {sha256_of(file)}" for name, file in uploads.items()]))
