"""What to do next in a new lab's folder, and what would keep it from working."""

import os
import shlex
import shutil
import stat
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from bootmatrix.cli.starter.folder import EXPERIMENT, INVENTORY, PLAYBOOK, SETTINGS, TEMPLATES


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
    """Each would have Ansible run with other settings, and so perhaps on another inventory."""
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
    """With its path, unless the shell finds that one: only the Ansible beside bootmatrix has our plugins."""
    ours, found = Path(sysconfig.get_path("scripts"), name), shutil.which(name)
    return name if not ours.exists() or (found and ours.samefile(found)) else shlex.quote(str(ours))
