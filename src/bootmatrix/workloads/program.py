"""A role's C program: built on the controller, so that hosts need no compiler."""

import hashlib
import platform
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bootmatrix.host.shell import Shell, System, last_words
from bootmatrix.targets.interface import Delivery, Installed, Toolchain
from bootmatrix.targets.survey import target_for
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import run_captured
from bootmatrix.util.quoting import printable

_FLAGS = ("-O2", "-static", "-s", "-pthread", "-lm")
_HEADER = Path(__file__).with_name("bootmatrix_timing.h")


def install_program(
    shell: Shell, source: Path, system: System = "linux", flags: Sequence[str] = (), role: str = ""
) -> Installed:
    """`NAME.c` becomes the command `NAME`. The version is the checksum of the built program."""
    target, role = target_for(system), role or source.absolute().parent.parent.name
    built = Delivery.of({source.stem + target.toolchain.suffix: build(source, system, flags)})
    return target.install_files(shell, built, role, platform.machine())


def build(source: Path, system: System = "linux", flags: Sequence[str] = ()) -> Path:
    if not re.fullmatch(r"\w[\w.-]*\.c", source.name, re.ASCII):
        raise BootmatrixError(
            f"cannot build {printable(str(source))}. Name the file NAME.c, with letters, digits, _ and -."
        )
    try:
        text = source.read_bytes()
    except OSError as error:
        raise BootmatrixError(f"cannot read {printable(str(source))}: {error.strerror}.") from error
    header, toolchain = _HEADER.read_bytes(), target_for(system).toolchain
    recipe = hashlib.sha256(
        " ".join([platform.machine(), *_FLAGS, *toolchain.flags, *flags]).encode() + header + text
    )
    program = cache_folder() / "programs" / f"{source.stem}-{recipe.hexdigest()[:16]}{toolchain.suffix}"
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        # Several hosts may build at once. The rename lets none of them see half a program.
        with tempfile.TemporaryDirectory(dir=program.parent) as draft:
            Path(draft, source.name).write_bytes(text)
            Path(draft, _HEADER.name).write_bytes(header)
            _compile(source, Path(draft), toolchain, flags)
            Path(draft, source.stem + toolchain.suffix).replace(program)
    return program


def _compile(source: Path, draft: Path, toolchain: Toolchain, flags: Sequence[str]) -> None:
    remedy = f"On Debian and Ubuntu: sudo apt-get install {toolchain.debian_packages}"
    compiler = next(filter(None, map(shutil.which, toolchain.compilers)), None)
    if compiler is None:
        raise BootmatrixError(f"building {source.name} needs {toolchain.title} on the controller. {remedy}")
    command = [compiler, source.name, "-o", source.stem + toolchain.suffix, *_FLAGS, *toolchain.flags, *flags]
    if (finished := run_captured(command, cwd=draft)).returncode:
        raise BootmatrixError(
            f"cannot build {printable(str(source))}: {last_words(finished.stdout, 8)}. "
            f"Correct the file, or install the static C library. {remedy}"
        )
