"""Putting one file among a Linux host's programs, unless it is there already."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bootmatrix.host.shell import HOST_FOLDER, Shell
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.host_scripts import host_script, last_words
from bootmatrix.workloads.installed import Installed

_FOLDER = f"{HOST_FOLDER}/bin"


@dataclass(frozen=True)
class FileToSend:
    name: str
    checksum: str
    fetch: Callable[[], Path]
    """Called only if the host lacks the file."""

    @classmethod
    def at(cls, path: Path, name: str) -> Self:
        return cls(name, sha256_of(path), lambda: path)


def place(
    shell: Shell, file: FileToSend, role: str, time_limit: float, *, source: str, machine: str = ""
) -> Installed:
    """`source` is the name that the role knows it by. Without a `machine` it suits every architecture."""
    settings = {"folder": _FOLDER, "name": file.name, "checksum": file.checksum, "role": role}

    def is_in_place(upload: str) -> bool:
        reply = shell.run(host_script("program.sh", upload=upload, machine=machine, **settings), time_limit)
        if reply.status:
            raise BootmatrixError(f"cannot install {source}: {last_words(reply.output)}")
        return "program in place" in reply.output

    changed = not is_in_place(upload="")
    if changed:
        upload = f"{_FOLDER}/.upload-{secrets.token_hex(4)}"
        shell.put(file.fetch(), upload)
        if not is_in_place(upload):
            raise BootmatrixError(f"the host's copy of {file.name} is damaged. Check its disk space.")
    return Installed(changed, f"{file.name} {file.checksum[:12]}")
