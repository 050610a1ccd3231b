"""Bringing a host back to how it was: its BIOS, and its default entry or its Windows settings."""

from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.axes.bios.restore import restore_bios
from bootmatrix.host.host import Host
from bootmatrix.targets.home import go_home
from bootmatrix.targets.linux.boot_methods.interface import Loader


def come_home(host: Host, loader: Loader | None, *, may_ask: bool = True) -> str:
    """Says what it took. Without `may_ask`, a change by hand is an error and not a wait."""
    board = Board(host, loader)
    had_note, boot_id = board.has_note, board.boot_id
    if had_note:
        try:
            restore_bios(board, may_ask=may_ask)
        except BiosError:
            # A flash begins only at home, so this never reboots a host in one.
            go_home(host, loader)
            raise
    rebooted = go_home(host, loader) or board.boot_id != boot_id
    home = "its own settings" if host.is_windows else "its default entry"
    where = f"rebooted into {home}" if rebooted else f"{'has' if host.is_windows else 'on'} {home}"
    return f"{where}, with its original BIOS, {board.version}" if had_note else where
