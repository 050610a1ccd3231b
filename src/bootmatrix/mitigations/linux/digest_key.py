"""The controller's key for the digests of hidden values. Without it, a guess at a value cannot be checked."""

import contextlib
import os
import secrets
from functools import cache
from pathlib import Path

from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import draft_of, sync_folder

_SHORTEST = 16
_OF_THIS_PROCESS = secrets.token_bytes(32)


def lasting_key() -> bytes:
    """Makes the key when it is first needed. Raises InputError if it cannot be read or kept."""
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    try:
        file = Path(os.environ.get("BOOTMATRIX_KEY_FILE") or f"{state}/bootmatrix/digest.key").expanduser()
    except RuntimeError as error:
        raise InputError("this user has no home folder") from error
    return _read(file)


def digest_key() -> bytes:
    """Results must open in a read-only home too, where values then compare only within one command."""
    try:
        return lasting_key()
    except InputError:
        return _OF_THIS_PROCESS


@cache
def _read(file: Path) -> bytes:
    try:
        if not file.exists():
            _create(file)
        key = file.read_bytes().strip()
    except OSError as error:
        raise InputError(f"{file} cannot be read or made ({error.strerror})") from error
    if len(key) < _SHORTEST:
        raise InputError(f"{file} has fewer than {_SHORTEST} characters")
    return key


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = draft_of(file)
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as output:
            output.write(f"{secrets.token_hex(32)}\n".encode())
            output.flush()
            os.fsync(output.fileno())
        # A link appears whole and replaces nothing, so all who make a key at once end up with the first.
        with contextlib.suppress(FileExistsError):
            file.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(file.parent)
