"""Where bootmatrix keeps what must last and belongs to no results."""

import os
from pathlib import Path

from bootmatrix.errors import InputError


def state_folder() -> Path:
    try:
        return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "bootmatrix"
    except RuntimeError as error:
        raise InputError(
            "this user has no home folder. Set XDG_STATE_HOME to a folder that lasts."
        ) from error
