"""Stopping cleanly when the results disk fills up."""

import errno
import os
import shutil
from collections.abc import Callable

from bootmatrix.results.folder import SweepFolder
from bootmatrix.util.errors import BootmatrixError

_RESERVE_BYTES = 2 << 20
_LEAST_FREE_BYTES = 4 << 20


class DiskFullError(BootmatrixError):
    def __init__(self, folder: SweepFolder) -> None:
        super().__init__(f"the results disk is full at {folder.path}. Free some space, then resume the sweep")


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def set_reserve_aside(folder: SweepFolder) -> None:
    """Keeps room for the boots that are under way when something else fills the disk."""
    try:
        # Zeros would take no room on a file system that compresses.
        folder.reserve_file.write_bytes(os.urandom(_RESERVE_BYTES))
    except OSError as error:
        give_reserve_up(folder)
        if is_full(error):
            raise DiskFullError(folder) from error
        raise


def give_reserve_up(folder: SweepFolder) -> None:
    folder.reserve_file.unlink(missing_ok=True)


def require_room(folder: SweepFolder) -> None:
    if not folder.reserve_file.exists() or shutil.disk_usage(folder.path).free < _LEAST_FREE_BYTES:
        give_reserve_up(folder)
        raise DiskFullError(folder)


def store(folder: SweepFolder, write: Callable[[], object]) -> None:
    """Draws on the reserve if it must, after which no host begins another boot."""
    for _ in range(2):
        try:
            write()
        except OSError as error:
            if not is_full(error):
                raise
            give_reserve_up(folder)
        else:
            return
    raise DiskFullError(folder)
