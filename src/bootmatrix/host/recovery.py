"""Reboots a host and gets it back: it returns by itself, or it is reset, or it is given up."""

import contextlib
import re
import time
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.people import BusyError, InUse, guard_script
from bootmatrix.host.power import reset_power
from bootmatrix.host.shell import ConnectionLostError, Sections, last_words, read_sections
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.record_files import file_name
from bootmatrix.util.waiting import waiting


def mark_file(host: str) -> Path:
    """Returns the file that marks a host as being flashed. Nothing may reset a host that has the mark."""
    return cache_folder() / "flashes" / f"{file_name(host)}.json"


_BOOT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_POLL_LIMIT = 60
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 0.5
"""The pause between polls grows, so that a quick host is not kept waiting and a slow one costs little CPU."""
# The first reset may only end a shutdown that hung, and then start the test boot, which can hang too.
_RESETS = 2
_REFUSALS = 5
_TRIES = 3
_BUSY_PAUSE = 5
_WORK_SECONDS = 10
"""What a login or a script leaves running for a moment is no reason to stop a sweep."""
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
    """Raises BusyError, and leaves the host running, if it is in use."""
    return _climb(host, _Watch(host, old_boot_id))


def find_again(host: Host) -> Return:
    """Gets back a host that stopped answering. It may return in the same boot or in another."""
    host.shell.disconnect()
    return _climb(host, _Watch(host, None))


def wait_until_free(host: Host) -> None:
    """It goes before a change that may restart the host from outside. Raises BusyError as `reboot` does."""
    patience = _Patience(host)
    while in_use := InUse.read(host, run_with_retries(host, host.script("busy"), "look for people's work")):
        patience.wait_for(in_use)


class _Patience:
    """An inhibitor gets as long as a reboot does, and people's work only a moment."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._since: dict[bool, float] = {}

    def wait_for(self, in_use: InUse) -> None:
        is_inhibited = bool(in_use.inhibitors)
        limit = self._host.settings.reboot_timeout if is_inhibited else _WORK_SECONDS
        if is_inhibited and is_inhibited not in self._since:
            self._host.say(f"{in_use}. Waiting up to {limit} s.")
        if time.monotonic() - self._since.setdefault(is_inhibited, time.monotonic()) >= limit:
            raise BusyError(str(in_use))
        time.sleep(_BUSY_PAUSE)


class _Watch:
    def __init__(self, host: Host, old_boot_id: str | None) -> None:
        self._host = host
        self._old_boot_id = old_boot_id
        self._reboot_is_due = old_boot_id is not None
        self._refusals = 0
        self._patience = _Patience(host)
        self.in_use: InUse | None = None
        """It is what the host last said that a reboot would harm."""
        self.last_seen = ""

    def wait(self) -> BootIdentity | None:
        purpose = "for it to answer after its reboot" if self._old_boot_id else "for it to answer again"
        with waiting(purpose, self._host.settings.reboot_timeout):
            return self._poll()

    def _poll(self) -> BootIdentity | None:
        started = time.monotonic()
        deadline = started + self._host.settings.reboot_timeout
        while time.monotonic() < deadline:
            try:
                if where := self._look():
                    return where
                if self.in_use:
                    self._patience.wait_for(self.in_use)
                    deadline = time.monotonic() + self._host.settings.reboot_timeout
            except ConnectionLostError as error:
                self.last_seen = str(error)
            growing = min(_FIRST_PAUSE + (time.monotonic() - started) / 10, _LONGEST_PAUSE)
            time.sleep(_LONGEST_PAUSE if self._reboot_is_due else growing)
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
        host, old_boot_id = self._host, self._old_boot_id or ""
        text = (
            host.script("boot_identity") + guard_script(host) + host.script("reboot", old_boot_id=old_boot_id)
        )
        reply = host.shell.run(text, time_limit)
        sections = read_sections(reply.output)
        has_rebooted = sections["boot_id"] not in ("", old_boot_id)
        self._reboot_is_due = reply.status != 0 and not has_rebooted
        self.in_use = InUse.read(host, sections) if self._reboot_is_due else None
        self._refusals += self._reboot_is_due and not self.in_use
        if self._refusals >= _REFUSALS:
            raise BootmatrixError(
                f"the host refuses to reboot: {last_words(sections['after_busy'] or reply.output)}"
            )


def _climb(host: Host, watch: _Watch) -> Return:
    if where := watch.wait():
        return Return(where)
    silence = f"the host did not come back in {host.settings.reboot_timeout} s (last: {watch.last_seen})"
    if (mark := mark_file(host.name)).exists():
        raise HostLostError(
            f"{silence}. It is not reset, because its BIOS may be being flashed. Look at its console, and "
            f"reset it by hand when that is safe. If it was not being flashed, delete {mark}"
        )
    if watch.in_use:
        raise HostLostError(f"{silence}. It is not reset, because {watch.in_use}. Look at its console")
    power = host.settings.power
    if power is None:
        raise HostLostError(f"{silence}. Reset the host by hand; with bootmatrix_power a sweep can do that")
    for _ in range(_RESETS):
        _spare_if_in_use(host)
        host.say(f"{silence}; resetting it by {power.method}")
        try:
            reset_power(power, host.settings)
        except BootmatrixError as error:
            raise HostLostError(f"{silence}, and the reset by {power.method} failed: {error}") from error
        if where := watch.wait():
            return Return(where, power.method, silence)
    raise HostLostError(f"{silence}, nor after {_RESETS} resets by {power.method}. Look at its console")


def _spare_if_in_use(host: Host) -> None:
    """A host whose shutdown has stalled may still answer, and may be waiting for its package manager."""
    with contextlib.suppress(ConnectionLostError):
        reply = host.shell.run(host.script("busy"), min(_POLL_LIMIT, host.settings.reboot_timeout))
        if in_use := InUse.read(host, read_sections(reply.output)):
            raise BusyError(str(in_use))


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
