"""Takes a board from the BIOS that it has to the one that a config asks for, or back to its original."""

import contextlib
import math
import shutil
import time

from bootmatrix.axes.bios import flashing
from bootmatrix.axes.bios.attributes import stage_attributes, unknown_attributes
from bootmatrix.axes.bios.board import Board, prove_bios
from bootmatrix.axes.bios.by_hand import wait_for_person
from bootmatrix.axes.bios.dell_jobs import delete_own_job, require_no_job
from bootmatrix.axes.bios.flashing import begin_flash, follow_flash, updater_for
from bootmatrix.axes.bios.model import (
    NOTE_FILE,
    Bios,
    BiosError,
    DeclinedError,
    Flash,
    FlashError,
    FlashFailedError,
    FlashMethod,
    RefusedError,
)
from bootmatrix.host.host import Host
from bootmatrix.host.power import power_on, reset_power
from bootmatrix.host.recovery import find_again, wait_until_free
from bootmatrix.mitigations.differences import UNCHANGED
from bootmatrix.util.controller import controller_boot_id
from bootmatrix.util.errors import BootmatrixError

_MOST_REBOOTS = 3
_IN_DOUBT = "unknown"


def reach(board: Board, wanted: Bios, *, may_ask: bool = True) -> None:
    """What `wanted` leaves out is as it was before the sweep. Staged attributes need one more boot."""
    finish_begun(board)
    settings = board.host.settings
    version = board.note.original.name if board.is_original(wanted.version) else wanted.version
    if not board.has(wanted.version):
        if settings.flashes_by_hand:
            in_one_visit = board.attributes().wanted_by(wanted) if settings.sets_bios_by_hand else {}
            _ask(board, version, in_one_visit, may_ask)
        else:
            _flash(board, version)
        finish_begun(board)
    if not board.note.watched:
        return
    attributes = board.attributes()
    # An attribute that only this version has is first seen now.
    board.note.attributes = attributes.readable | board.note.attributes
    if not (changes := attributes.changes_for(wanted)):
        return
    if settings.sets_bios_by_hand:
        _ask(board, "", changes, may_ask)
    elif unknown := unknown_attributes(changes, attributes.present, board.build.name):
        raise BiosError(unknown)
    else:
        wait_until_free(board.host)
        _stage(board, changes)


def finish_begun(board: Board) -> None:
    """Finishes what was begun, perhaps by a controller that has since been killed."""
    if board.note.flash:
        _see_through(board, board.note.flash)
    _apply_staged(board)


def _apply_staged(board: Board) -> None:
    """Only a boot shows what became of it, and iDRAC takes nothing more until then."""
    if board.note.staged_in == board.boot_id:
        board.reboot()


def _stage(board: Board, attributes: dict[str, str]) -> None:
    board.note.staged_in = board.boot_id
    board.save()
    stage_attributes(board.host, attributes)


def _flash(board: Board, version: str) -> None:
    host = board.host
    image = board.image_of(version)
    # In a test boot, the dead-man timer could reboot the host.
    board.go_home()
    wait_until_free(host)
    updater = updater_for(host.settings, image)
    flash = _new_flash("redfish" if host.settings.bios_bmc else "command", version)
    board.set_flash(flash)
    # This script does nothing but make the claim last as long as the flash.
    host.shell.run("", host.settings.bios.flash_timeout)
    host.say(f"flashing BIOS {version} over {board.build.name}. Do not cut its power")
    try:
        begin_flash(host, flash, image, updater)
    except FlashFailedError:
        _end(board, flash, has_failed=True)
        raise
    flashing.mark(host.name, flash)
    _see_through(board, flash)
    if board.note.date is None and board.is_original(version) and board.build.version == version:
        raise FlashError(
            f"its note does not say which {version} it had, and it is {board.build} before and after a flash "
            f"of the original's image. If that is right, delete {NOTE_FILE} in bootmatrix's folder there"
        )
    if not board.has(version):
        raise FlashError(
            f"after the flash of BIOS {version}, the host reports {board.build}. "
            "Check that the image is of that version and named so, and that the board allows the change"
        )


def _new_flash(method: FlashMethod, version: str) -> Flash:
    monotonic = {controller_boot_id(): time.monotonic()}
    return Flash(method=method, version=version, started=time.time(), monotonic=monotonic)


def _see_through(board: Board, flash: Flash) -> None:
    if flash.method != "hand" and (flash.task or flash.process or not board.has(flash.version)):
        try:
            _follow(board, flash)
        except FlashFailedError:
            _end(board, flash, has_failed=True)
            raise
    if flash.version:
        _undo_resets(board)
    _end(board, flash)


def _follow(board: Board, flash: Flash) -> None:
    host = board.host
    for _ in range(_MOST_REBOOTS):
        if not flash.is_over:
            follow_flash(host, flash)
            flashing.mark(host.name, flash)
        if host.settings.bios_bmc:
            # Some BMCs switch the host off to flash it, and then restart themselves.
            with contextlib.suppress(BootmatrixError):
                power_on(host.settings.bios_bmc, host.settings)
        board.look()
        if not (flash.is_over and board.has(flash.version)):
            board.reboot()
        if flash.is_over:
            return
    raise FlashError(
        f"the flash of BIOS {flash.version} still waits after {_MOST_REBOOTS} reboots. See the BMC"
    )


def _end(board: Board, flash: Flash, *, has_failed: bool = False) -> None:
    board.note.flash_failed = has_failed
    board.set_flash(None)
    if flash.folder:
        shutil.rmtree(flash.folder, ignore_errors=True)


def _undo_resets(board: Board) -> None:
    """A flash may put every attribute back to its default. Some are read-only, so a refusal is no failure."""
    note, settings = board.note, board.host.settings
    note.was_flashed = True
    if settings.sets_bios_by_hand:
        if not settings.flashes_by_hand:
            note.by_hand = dict.fromkeys(note.watched, _IN_DOUBT)
    else:
        _apply_staged(board)
        _stage_unless_refused(board, board.attributes_once(lambda now: now.reset_by_flash).reset_by_flash)


def _stage_unless_refused(board: Board, attributes: dict[str, str]) -> None:
    """All that the board takes is staged at once, unless it does not say what it refuses."""
    while attributes:
        try:
            _stage(board, attributes)
            return
        except RefusedError as refusal:
            if not refusal.names:
                break
            board.note.staged_in = ""
            attributes = {name: value for name, value in attributes.items() if name not in refusal.names}
    for name, value in attributes.items():
        with contextlib.suppress(RefusedError):
            stage_attributes(board.host, {name: value})


def _ask(board: Board, version: str, attributes: dict[str, str], may_ask: bool) -> None:
    host, note = board.host, board.note
    steps = _steps(board, version, attributes)
    if not may_ask:
        raise BiosError(f"its BIOS waits for a change by hand: {' '.join(steps)}".rstrip("."))
    board.go_home()
    wait_until_free(host)
    told_before = note.by_hand
    note.by_hand = told_before | dict.fromkeys(attributes, _IN_DOUBT)
    flash = _new_flash("hand", version)
    board.set_flash(flash)
    while True:
        asked_in = board.boot_id
        try:
            wait_for_person(host, steps)
        except DeclinedError:
            note.by_hand = told_before
            board.look()
            _end(board, flash)
            raise
        board.look()
        if board.boot_id == asked_in:
            board.reboot()
        if not (faults := _not_done(board, version, attributes)):
            break
        host.say(f"the change is not there yet: {'; '.join(faults)}")
    note.by_hand |= attributes
    _see_through(board, flash)
    host.say(f"the change by hand is done, with BIOS {board.build.name}")


def _steps(board: Board, version: str, attributes: dict[str, str]) -> list[str]:
    steps = []
    if version:
        steps.append(f"Flash BIOS {version} from {board.image_of(version).file}.")
        if board.host.settings.sets_bios_by_hand:
            steps.append("Put back any setting that the flash resets.")
    for name, value in attributes.items():
        is_first_change = (board.note.attributes | board.note.by_hand).get(name, UNCHANGED) == UNCHANGED
        if value != UNCHANGED:
            steps.append(f"Set {name} to {value}{', and note what it was' * is_first_change}.")
        elif not is_first_change:
            steps.append(f"Set {name} back to what it was before the sweep.")
    return steps


def _not_done(board: Board, version: str, attributes: dict[str, str]) -> list[str]:
    faults = [] if not version or board.has(version) else [f"the BIOS is {board.build}"]
    now = board.attributes()
    changes = now.changes_for(Bios(attributes=attributes))
    return faults + [
        f"{name} is {now.readable[name]}" for name in attributes if name in changes and name in now.readable
    ]


_ORIGINAL = Bios()


def restore_bios(board: Board, *, may_ask: bool) -> list[str]:
    """Returns only when the original has been read back. Until then the note stays on the host.

    It returns the attributes that a flash changed and that the board will not take back.
    """
    note = board.note
    if note.flash_failed and board.has("") and board.attributes().changes_for(_ORIGINAL):
        # Whoever runs `restore` after reading this has decided to reboot it.
        note.flash_failed = False
        board.save()
        raise BiosError(
            "its BIOS attributes are not restored, since that takes a reboot and a flash has failed"
        )
    if note.flash_failed and board.has(""):
        # The BMC may have scheduled the update that it reported as failed.
        require_no_job(board.host)
    reach(board, _ORIGINAL, may_ask=may_ask)
    finish_begun(board)
    _undo_last_resets(board)
    proof = prove_bios(board, _ORIGINAL)
    if proof.problems:
        raise BiosError(f"its BIOS is not restored. {' '.join(proof.problems)}".rstrip("."))
    kept = {name: value for name, value in proof.attributes.items() if name not in note.watched}
    for name, value in kept.items():
        board.host.say(f"the BIOS attribute {name} was {note.attributes[name]}, and stays {value}")
    board.forget()
    return list(kept)


def _undo_last_resets(board: Board) -> None:
    """An attribute can be read-only until another is back, so this goes on for as long as it helps."""
    if not board.note.was_flashed or board.note.flash_failed or board.host.settings.sets_bios_by_hand:
        return
    tried = math.inf
    while 0 < len(reset := board.attributes().reset_by_flash) < tried:
        tried = len(reset)
        _stage_unless_refused(board, reset)
        _apply_staged(board)


def revive(host: Host, original: Bios) -> bool:
    """An attribute may keep a lost host from booting. Returns False if there is nothing to try."""
    settings = host.settings
    if settings.power is None or settings.sets_bios_by_hand or not original.attributes:
        return False
    if flashing.marked_flash(host.name):
        return False
    host.say("setting its BIOS attributes back from outside, and resetting it")
    delete_own_job(host)
    stage_attributes(host, original.attributes)
    reset_power(settings.power, settings)
    find_again(host)
    return True
