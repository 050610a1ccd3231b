"""Whether a host that has rebooted has the BIOS that was asked for."""

import time
from dataclasses import dataclass

from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.keys import Bios
from bootmatrix.axes.bios.values import is_version

# A BMC learns the new values from the firmware, and can lag behind the boot.
_PAUSES = (5, 15, 40)


@dataclass(frozen=True)
class BiosProof:
    problems: list[str]
    attributes: dict[str, str]
    """For the record: those that configs name, and those that a flash left changed."""
    unproven: list[str]


def prove_bios(board: Board, wanted: Bios) -> BiosProof:
    problems = []
    if not is_version(version := wanted.version or board.note.version, board.version):
        problems.append(f"The BIOS is {board.version or 'not reported'}, and {version} was wanted.")
    if not (board.note.watched or (board.note.was_flashed and board.note.attributes)):
        return BiosProof(problems, {}, [])
    now = board.attributes()
    for pause in _PAUSES if board.host.settings.bios_bmc else ():
        if now.changes_for(wanted):
            time.sleep(pause)
            now = board.attributes()
    problems += [
        f"The BIOS attribute {name} is {now.present.get(name, 'missing')}, and {value} was wanted."
        for name, value in now.changes_for(wanted).items()
    ]
    changed = {name: now.readable[name] for name in now.reset_by_flash}
    return BiosProof(
        problems, now.watched | changed, [name for name in wanted.attributes if name not in now.readable]
    )
