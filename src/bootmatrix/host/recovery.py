"""Reboots a host and gets it back: it returns by itself, or it is reset, or it is given up."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.power import reset_power
from bootmatrix.host.shell import ConnectionLostError, Sections, read_sections
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.record_files import file_name


def mark_file(host: str) -> Path:
    """Returns the file that marks a host as being flashed. Nothing may reset a host that has the mark."""
    return cache_folder() / "flashes" / f"{file_name(host)}.json"


_BOOT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_POLL_LIMIT = 60
_POLL_PAUSE = 0.5
# The first reset may only end a shutdown that hung, and then start the test boot, which can hang too.
_RESETS = 2
_REFUSALS = 5
_TRIES = 3
GIVEN_UP = "given_up"


class HostLostError(BootmatrixError):
    """Nothing brought the host back."""


@dataclass(frozen=True)
class BootIdentity:
    boot_id: str
    token: str | None
    """It is None on the default entry."""


@dataclass(frozen=True)
class Return:
    where: BootIdentity
    reset_by: str = ""
    silence: str = ""
    """It says why the host had to be reset."""


def read_boot_identity(sections: Sections) -> BootIdentity:
    if not _BOOT_ID.fullmatch(sections["boot_id"]):
        raise ConnectionLostError("the host answered, but with no valid boot id")
    return BootIdentity(sections["boot_id"], token_of(sections["cmdline"]))


def ask_boot_identity(host: Host) -> BootIdentity:
    time_limit = min(_POLL_LIMIT, host.settings.reboot_timeout)
    return read_boot_identity(read_sections(host.shell.run(host.script("boot_identity"), time_limit).output))


def reboot(host: Host, old_boot_id: str) -> Return:
    return _climb(host, _Watch(host, old_boot_id))


def find_again(host: Host) -> Return:
    """Gets back a host that stopped answering. It may return in the same boot or in another."""
    host.shell.disconnect()
    return _climb(host, _Watch(host, None))


class _Watch:
    def __init__(self, host: Host, old_boot_id: str | None) -> None:
        self._host = host
        self._old_boot_id = old_boot_id
        self._reboot_is_due = old_boot_id is not None
        self._refusals = 0
        self.last_seen = ""

    def wait(self) -> BootIdentity | None:
        deadline = time.monotonic() + self._host.settings.reboot_timeout
        while time.monotonic() < deadline:
            try:
                if where := self._look():
                    return where
            except ConnectionLostError as error:
                self.last_seen = str(error)
            time.sleep(_POLL_PAUSE)
        return None

    def _look(self) -> BootIdentity | None:
        if self._reboot_is_due:
            self._ask_to_reboot()
        elif (where := ask_boot_identity(self._host)).boot_id != self._old_boot_id:
            return where
        self.last_seen = "it is still in the old boot"
        # A connection that is open when the network goes down would hang the next look.
        self._host.shell.disconnect()
        return None

    def _ask_to_reboot(self) -> None:
        """The request is repeated until the host confirms it, since a lost connection may have lost it."""
        time_limit = min(_POLL_LIMIT, self._host.settings.reboot_timeout)
        reply = self._host.shell.run(
            self._host.script("reboot", old_boot_id=self._old_boot_id or ""), time_limit
        )
        self._reboot_is_due = reply.status != 0
        self._refusals += reply.status != 0
        if self._refusals >= _REFUSALS:
            raise BootmatrixError(f"the host refuses to reboot: {' '.join(reply.output.split())}")


def _climb(host: Host, watch: _Watch) -> Return:
    if where := watch.wait():
        return Return(where)
    silence = f"the host did not come back in {host.settings.reboot_timeout} s (last: {watch.last_seen})"
    if (mark := mark_file(host.name)).exists():
        raise HostLostError(
            f"{silence}. It is not reset, because its BIOS may be being flashed. Look at its console, and "
            f"reset it by hand when that is safe. If it was not being flashed, delete {mark}"
        )
    power = host.settings.power
    if power is None:
        raise HostLostError(f"{silence}. Reset the host by hand; with bootmatrix_power a sweep can do that")
    for _ in range(_RESETS):
        host.say(f"{silence}; resetting it by {power.method}")
        try:
            reset_power(power, host.settings)
        except BootmatrixError as error:
            raise HostLostError(f"{silence}, and the reset by {power.method} failed: {error}") from error
        if where := watch.wait():
            return Return(where, power.method, silence)
    raise HostLostError(f"{silence}, nor after {_RESETS} resets by {power.method}. Look at its console")


def run_with_retries(host: Host, text: str, purpose: str, time_limit: float = SCRIPT_SECONDS) -> Sections:
    """Runs a script that is safe to repeat, on a host that may go away and have to be brought back."""
    for _ in range(_TRIES - 1):
        try:
            return host.run(text, purpose, time_limit)
        except ConnectionLostError:
            find_again(host)
    try:
        return host.run(text, purpose, time_limit)
    except ConnectionLostError as error:
        raise HostLostError(f"could not {purpose} in {_TRIES} tries: {error}") from error
