"""Frame rates from the role `presentmon`. A figure counts only if the game drew for the whole capture."""

import base64
import csv
import gzip
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean

from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.tool_output import UnreadableError, to_number

_CAPTURE = re.compile(r"^capture: (\d+) s of (.+)\n([A-Za-z0-9+/=\n]+)^end of capture$", re.M)
_LEAST_COVERED = 0.9


def _average_fps(times: list[float]) -> float:
    return 1000 / fmean(times)


def _low_fps(times: list[float]) -> float:
    return _average_fps(times[-math.ceil(len(times) / 100) :])


def _percentile(percent: int, times: list[float]) -> float:
    """Goes by nearest rank, so that the result is the time of a real frame."""
    return times[math.ceil(len(times) * percent / 100) - 1]


FIGURES: dict[str, Callable[[list[float]], float]] = {
    "fps": _average_fps,
    "fps_low": _low_fps,
    **{f"frame_time_p{percent}": partial(_percentile, percent) for percent in (50, 95, 99)},
    "frame_time_max": max,
}
"""Each takes the frame times in milliseconds, in rising order."""


def _figure(name: str, output: str) -> float:
    return FIGURES[name](_frame_times(output))


@lru_cache(maxsize=16)
def _frame_times(output: str) -> list[float]:
    if (capture := _CAPTURE.search(output)) is None:
        raise UnreadableError("the output has no whole capture")
    try:
        text = gzip.decompress(base64.b64decode(capture[3])).decode(errors="replace")
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise UnreadableError("the capture is damaged") from error
    frames = read_frames(text, capture[2])
    if not any(frame.shown for frame in frames):
        raise UnreadableError(
            "no frame reached the screen. Keep a monitor on, the desktop unlocked and the game in front"
        )
    times = sorted(frame.milliseconds for frame in frames)
    if (seconds := sum(times) / 1000) < _LEAST_COVERED * int(capture[1]):
        raise UnreadableError(
            f"the game drew for {seconds:.1f} of the capture's {capture[1]} s. "
            "Set `delay` and `seconds` so that the capture falls inside its scene"
        )
    return times


PARSERS: dict[str, Callable[[str], float]] = {
    f"presentmon_{name}": partial(_figure, name) for name in FIGURES
}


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
