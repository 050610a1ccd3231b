"""Giving a host back the BIOS that it had."""

from bootmatrix.axes.bios import flash_marks
from bootmatrix.axes.bios.attributes import stage_attributes
from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.change import finish_begun, reach
from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.axes.bios.keys import Bios
from bootmatrix.axes.bios.proof import prove_bios
from bootmatrix.host.host import Host
from bootmatrix.host.power import reset_power
from bootmatrix.host.recovery import find_again

_ORIGINAL = Bios()


def restore_bios(board: Board, *, may_ask: bool) -> None:
    """Returns only when the original has been read back. Until then the note stays on the host."""
    note = board.note
    if note.flash_failed and board.version == note.version and board.attributes().changes_for(_ORIGINAL):
        # Whoever runs `restore` after reading this has decided to reboot it.
        note.flash_failed = False
        board.save()
        raise BiosError(
            "its BIOS attributes are not restored, since that takes a reboot and a flash has failed"
        )
    reach(board, _ORIGINAL, may_ask=may_ask)
    finish_begun(board)
    proof = prove_bios(board, _ORIGINAL)
    if proof.problems:
        raise BiosError(f"its BIOS is not restored. {' '.join(proof.problems)}".rstrip("."))
    for name, value in proof.attributes.items():
        if name not in note.watched:
            board.host.say(f"the BIOS attribute {name} was {note.attributes[name]}, and stays {value}")
    board.forget()


def revive(host: Host, original: Bios) -> bool:
    """An attribute may be what keeps a lost host from booting. False if there is nothing to try."""
    settings = host.settings
    if settings.power is None or settings.sets_bios_by_hand or not original.attributes:
        return False
    if flash_marks.marked_flash(host.name):
        return False
    host.say("setting its BIOS attributes back from outside, and resetting it")
    stage_attributes(host, original.attributes)
    reset_power(settings.power, settings)
    find_again(host)
    return True
