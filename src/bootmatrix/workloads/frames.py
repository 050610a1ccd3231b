"""The frames of one program in a PresentMon capture, in any of its three CSV formats."""

import csv
from collections import defaultdict
from dataclasses import dataclass

from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.tool_output import UnreadableError, to_number

# The column of the frame time, the column that tells a frame that was not shown, and its value then.
_FORMATS = (
    ("msbetweenpresents", "dropped", "1"),
    ("frametime", "displayedtime", "NA"),
    ("msbetweenpresents", "msuntildisplayed", "NA"),
)
_SOURCE = ("application", "processid", "swapchainaddress")


@dataclass(frozen=True)
class Frame:
    row: int
    milliseconds: float
    shown: bool


def read_frames(capture: str, program: str) -> list[Frame]:
    """Swap chains that follow each other all count. Of those that draw at once, the busiest does."""
    chains = sorted(_chains(capture, program), key=len, reverse=True)
    if not chains:
        raise UnreadableError(
            f"the capture has no frame of {printable(program)}. Set `process` to the program that draws"
        )
    kept: list[list[Frame]] = []
    for chain in chains:
        rival = next((other for other in kept if _draw_at_once(chain, other)), None)
        if rival is None:
            kept.append(chain)
        elif 2 * len(chain) > len(rival):
            raise UnreadableError(
                f"{printable(program)} drew two windows at once, of {len(rival)} and {len(chain)} frames, "
                "so it has no one frame rate. Run it with one window"
            )
    return [frame for chain in kept for frame in chain]


def _draw_at_once(one: list[Frame], other: list[Frame]) -> bool:
    """Rows come as frames complete, so the last few of one chain can fall among the first of the next."""
    return 2 * sum(other[0].row < frame.row < other[-1].row for frame in one) > len(one)


def _chains(capture: str, program: str) -> list[list[Frame]]:
    rows = csv.reader(capture.removeprefix("\ufeff").splitlines())
    header = [name.strip().lower() for name in next(rows, [])]
    columns = next((each for each in _FORMATS if {*_SOURCE, *each[:2]} <= set(header)), None)
    if columns is None:
        raise UnreadableError("the capture lacks PresentMon's columns of frame times. Use PresentMon 2")
    places = [header.index(name) for name in (*_SOURCE, *columns[:2])]
    chains: defaultdict[tuple[str, str], list[Frame]] = defaultdict(list)
    for number, row in enumerate(rows, 2):
        if not row:
            continue
        if len(row) != len(header):
            raise UnreadableError(f"line {number} of the capture has {len(row)} of {len(header)} columns")
        name, process, chain, time, display = (row[place].strip() for place in places)
        if name.lower() != program.lower() or time == "NA":
            continue
        if (milliseconds := to_number(time)) < 0:
            raise UnreadableError(f"line {number} of the capture has the frame time {quoted(time)}")
        # A chain's first frame has none before it, and so a time of 0.
        if milliseconds:
            chains[process, chain].append(Frame(number, milliseconds, display != columns[2]))
    return list(chains.values())
