"""Filters for an inventory of guests."""

import shlex
from collections.abc import Callable

from bootmatrix.virtual.guests import find_guest


def guest_ssh_args(name: str) -> str:
    """The options with which `ssh bootmatrix-NAME` reaches a guest, whatever its port and keys."""
    return shlex.join(["-F", str(find_guest(name).ssh_config)])


class FilterModule:
    def filters(self) -> dict[str, Callable[[str], str]]:
        return {"guest_ssh_args": guest_ssh_args}
