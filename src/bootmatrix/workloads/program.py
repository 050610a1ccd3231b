"""A role's own C program: built on the controller, so that hosts need no compiler."""

import hashlib
import platform
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.host.shell import Shell, System
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.host_scripts import last_words
from bootmatrix.workloads.installed import Installed
from bootmatrix.workloads.linux_files import FileToSend, place
from bootmatrix.workloads.windows_files import as_they_are, deliver

__all__ = ["Installed", "install_program"]

_FLAGS = ("-O2", "-static", "-s", "-pthread", "-lm")
_HEADER = Path(__file__).with_name("bootmatrix_timing.h")
_SECONDS = 120


@dataclass(frozen=True)
class _Toolchain:
    kind: str
    compilers: tuple[str, ...]
    packages: str
    flags: tuple[str, ...] = _FLAGS
    suffix: str = ""

    @property
    def remedy(self) -> str:
        return f"On Debian and Ubuntu: sudo apt-get install {self.packages}"


_TOOLCHAINS: dict[System, _Toolchain] = {
    "linux": _Toolchain("a C compiler", ("cc", "gcc"), "gcc libc6-dev"),
    # With the time of the build in it, the same program would be recorded as a new version.
    "windows": _Toolchain(
        "MinGW",
        ("x86_64-w64-mingw32-gcc",),
        "gcc-mingw-w64-x86-64-win32",
        (*_FLAGS, "-Wl,--no-insert-timestamp"),
        ".exe",
    ),
}


def install_program(shell: Shell, source: Path, system: System = "linux") -> Installed:
    """`NAME.c` becomes the command `NAME`. The version is the checksum of the built program."""
    program, role = build(source, system), source.absolute().parent.parent.name
    if system == "windows":
        return deliver(shell, as_they_are({f"{source.stem}.exe": program}), role)
    file = FileToSend.at(program, source.stem)
    return place(shell, file, role, _SECONDS, source=source.name, machine=platform.machine())


def build(source: Path, system: System = "linux") -> Path:
    if not re.fullmatch(r"\w[\w.-]*\.c", source.name, re.ASCII):
        raise BootmatrixError(
            f"cannot build {printable(str(source))}. Name the file NAME.c, with letters, digits, _ and -."
        )
    try:
        text = source.read_bytes()
    except OSError as error:
        raise BootmatrixError(f"cannot read {printable(str(source))}: {error.strerror}.") from error
    header, toolchain = _HEADER.read_bytes(), _TOOLCHAINS[system]
    recipe = hashlib.sha256(
        " ".join([platform.machine(), *toolchain.flags]).encode() + header + text
    ).hexdigest()
    program = cache_folder() / "programs" / f"{source.stem}-{recipe[:16]}{toolchain.suffix}"
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        # Several hosts may build at once. The rename lets none of them see half a program.
        with tempfile.TemporaryDirectory(dir=program.parent) as draft:
            Path(draft, source.name).write_bytes(text)
            Path(draft, _HEADER.name).write_bytes(header)
            _compile(source, Path(draft), toolchain)
            Path(draft, source.stem + toolchain.suffix).replace(program)
    return program


def _compile(source: Path, draft: Path, toolchain: _Toolchain) -> None:
    compiler = next(filter(None, map(shutil.which, toolchain.compilers)), None)
    if compiler is None:
        raise BootmatrixError(
            f"building {source.name} needs {toolchain.kind} on the controller. {toolchain.remedy}"
        )
    finished = subprocess.run(
        [compiler, source.name, "-o", source.stem + toolchain.suffix, *toolchain.flags],
        cwd=draft,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if finished.returncode:
        raise BootmatrixError(
            f"cannot build {printable(str(source))}: {last_words(finished.stderr, 8)}. "
            f"Correct the file, or install the static C library. {toolchain.remedy}"
        )
