"""`bootmatrix init`: a lab's own folder."""

import os
import shlex
import shutil
import stat
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

TEMPLATES = Path(__file__).with_name("lab_template")
SETTINGS, PLAYBOOK = "ansible.cfg", "matrix.yml"
INVENTORY, EXPERIMENT = "inventory/hosts.yml", "experiments/first.yml"
FILES = (INVENTORY, EXPERIMENT, SETTINGS, PLAYBOOK)


def write_lab(folder: Path) -> list[str]:
    """Writes the files that the folder lacks, and returns their names."""
    for parent in sorted({(folder / name).parent for name in FILES}):
        if os.path.lexists(parent) and not parent.is_dir():
            raise InputError(printable(f"{parent} is not a folder. Move it away, or choose another folder."))
    try:
        return [name for name in FILES if _write_new(folder / name, (TEMPLATES / name).read_bytes())]
    except OSError as error:
        message = f"cannot write in {folder}: {error.strerror}. Choose another folder."
        raise InputError(printable(message)) from error


def _write_new(file: Path, content: bytes) -> bool:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        output = file.open("xb")
    except FileExistsError:
        return False
    try:
        with output:
            output.write(content)
    except OSError:
        # A second try would keep the part that was written.
        file.unlink()
        raise
    return True


def next_steps(folder: Path) -> list[str]:
    bootmatrix, playbook = _program("bootmatrix"), _program("ansible-playbook")
    experiment = Path(EXPERIMENT).stem
    commands = {
        f"{bootmatrix} survey": "is each host ready? Changes nothing",
        f"{bootmatrix} plan {experiment}": "the boots, and how long they take",
        f"{playbook} {PLAYBOOK}": "reboots the hosts, measures and compares",
    }
    width = max(map(len, commands))
    return [
        f"Next, add a host that may be rebooted to {folder / INVENTORY}. Then:",
        *([] if folder.samefile(".") else [f"  cd {shlex.quote(str(folder))}"]),
        *(f"  {command:{width}}  # {purpose}" for command, purpose in commands.items()),
    ]


def obstacles(folder: Path) -> Iterator[str]:
    """Yields what would make Ansible run with other settings, and so perhaps on another inventory."""
    settings = folder / SETTINGS
    for name in (SETTINGS, PLAYBOOK):
        file, ours = folder / name, TEMPLATES / name
        if not file.is_file() or file.read_bytes() != ours.read_bytes():
            yield f"{file} is not as bootmatrix writes it. See that it has what {ours} has."
    if folder.stat().st_mode & stat.S_IWOTH:
        remedy = shlex.join(["chmod", "o-w", str(folder)])
        yield f"Ansible ignores {settings}, because anyone can write to its folder. Run: {remedy}"
    for variable in ("ANSIBLE_CONFIG", "ANSIBLE_INVENTORY"):
        if os.environ.get(variable):
            yield f"{variable} is set, and overrides {settings}. Unset it before you run a sweep there."


def _program(name: str) -> str:
    """Adds the path unless the shell finds this program: only the Ansible beside ours has our plugins."""
    ours, found = Path(sysconfig.get_path("scripts"), name), shutil.which(name)
    return name if not ours.exists() or (found and ours.samefile(found)) else shlex.quote(str(ours))


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The lab's folder. Made if it is missing.")],
) -> None:
    """Write a lab's folder: inventory, settings, playbook and a first experiment.

    A file that is already there is kept as it is.
    """

    written = write_lab(folder)
    lines = [
        *(f"{'Wrote' if name in written else 'Kept your'} {folder / name}" for name in FILES),
        *(f"warning: {obstacle}" for obstacle in obstacles(folder)),
        "",
        *next_steps(folder),
    ]
    print("\n".join(map(printable, lines)), file=sys.stderr)
