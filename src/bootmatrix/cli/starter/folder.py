"""Writing the files of a lab's folder, and never over one that is there."""

import os
from pathlib import Path

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

TEMPLATES = Path(__file__).with_name("templates")
SETTINGS, PLAYBOOK = "ansible.cfg", "matrix.yml"
INVENTORY, EXPERIMENT = "inventory/hosts.yml", "experiments/first.yml"
FILES = (INVENTORY, EXPERIMENT, SETTINGS, PLAYBOOK)


def write_lab(folder: Path) -> list[str]:
    """The names of the files that were written. The others were there."""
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
