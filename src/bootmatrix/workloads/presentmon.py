"""Frame rates from the role `presentmon`. A figure counts only if the game drew for the whole capture."""

import base64
import gzip
import math
import re
import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from statistics import fmean

from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.frames import read_frames

_CAPTURE = re.compile(r"^capture: (\d+) s of (.+)\n([A-Za-z0-9+/=\n]+)^end of capture$", re.M)
_LEAST_COVERED = 0.9


def _average_fps(times: list[float]) -> float:
    return 1000 / fmean(times)


def _low_fps(times: list[float]) -> float:
    return _average_fps(times[-math.ceil(len(times) / 100) :])


def _percentile(percent: int, times: list[float]) -> float:
    """By nearest rank, so it is the time of a real frame."""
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
