"""One night at a time for an experiment."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bootmatrix.sweep.disk_space import is_full
from bootmatrix.util.errors import BootmatrixError, InputError

_FILE = ".nightly.lock"


@contextmanager
def night_lock(sweeps_folder: Path) -> Iterator[int]:
    """Yields a descriptor. A child that inherits it holds the lock even if this process is killed."""
    try:
        sweeps_folder.mkdir(parents=True, exist_ok=True)
        file = (sweeps_folder / _FILE).open("a")
    except OSError as error:
        message = f"cannot write results in {sweeps_folder}: {error.strerror}. Choose another folder."
        raise (BootmatrixError if is_full(error) else InputError)(message) from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BootmatrixError(
                f"an earlier night is still running in {sweeps_folder}, so this one was left out. "
                "Wait for it or stop it; --deadline ends a night in time."
            ) from None
        yield file.fileno()
