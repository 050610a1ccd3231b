"""Before a sweep changes a BIOS: writing down how it is, and finding the configs that it cannot have."""

from collections.abc import Mapping

from bootmatrix.axes.bios.attributes import read_attributes, unknown_attributes
from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.axes.bios.images import checked_image
from bootmatrix.axes.bios.keys import Bios
from bootmatrix.axes.bios.values import is_version


def write_down(board: Board, wanted: Mapping[str, Bios]) -> Bios:
    """Returns the original. A note that a dead sweep left is older, and so is kept."""
    note, settings = board.note, board.host.settings
    note.watched = sorted({*note.watched, *(name for bios in wanted.values() for name in bios.attributes)})
    if not board.has_note:
        usual = settings.bios.usual_attributes if settings.sets_bios_by_hand else {}
        note.attributes = usual | read_attributes(board.host)
    board.save()
    known = {name: note.attributes[name] for name in note.watched if name in note.attributes}
    return Bios(version=note.version, attributes=known)


def obstacles(board: Board, wanted: Mapping[str, Bios]) -> dict[str, str]:
    """By config. The attributes of another version can be checked only once it is flashed."""
    names_any = any(bios.attributes for bios in wanted.values())
    present = board.attributes().present if names_any else {}
    versions = {name: bios.version or board.note.version for name, bios in wanted.items()}
    no_flash = {version: _why_no_flash(board, version) for version in set(versions.values())}
    found = {
        name: unknown_attributes(bios.attributes, present, board.version)
        if is_version(versions[name], board.version)
        else no_flash[versions[name]]
        for name, bios in wanted.items()
    }
    return {name: obstacle for name, obstacle in found.items() if obstacle}


def flashes_ahead(board: Board, wanted: Mapping[str, Bios]) -> int:
    """With the present version first and the original last."""
    original = board.note.version
    others = {
        bios.version
        for bios in wanted.values()
        if bios.version
        and not is_version(bios.version, board.version)
        and not is_version(bios.version, original)
    }
    return len(others) + bool(others or board.version != original)


def _why_no_flash(board: Board, version: str) -> str:
    if is_version(version, board.version):
        return ""
    if not board.version:
        return "the host does not report its BIOS version, so a flash could not be proven"
    for needed, purpose in ((version, ""), (board.note.version, "to restore the host, ")):
        try:
            checked_image(board.host.settings, needed)
        except BiosError as error:
            return f"{purpose}{error}"
    return ""
