"""Reading DiskSpd's XML as the importer does. A figure counts only if the test was the one asked for."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from bootmatrix.results.disk.diskspd import read_diskspd
from bootmatrix.results.disk.model import METRICS
from bootmatrix.util.tool_output import UnreadableError


def _figure(name: str, output: str) -> float:
    metrics = _metrics(output)
    if name not in metrics:
        raise UnreadableError("it is not in DiskSpd's report. Use DiskSpd 2.0.21 or later")
    return metrics[name]


@lru_cache(maxsize=16)
def _metrics(output: str) -> dict[str, float]:
    run, *others = read_diskspd(output)
    if others:
        raise UnreadableError(f"DiskSpd reported {1 + len(others)} tests, and one was run")
    asked = re.search(r"^preset: (\S+)$", output, re.M)
    if asked and asked[1] != run.access.preset:
        raise UnreadableError(f"DiskSpd ran {run.access.preset}, and {asked[1]} was asked for")
    if not run.metrics:
        raise UnreadableError("DiskSpd did no I/O. Raise `seconds`")
    return run.metrics


def _requests(output: str) -> float:
    return sum(map(int, re.findall(r"<IOCount>([0-9]{1,20})</IOCount>", output)))


PARSERS: dict[str, Callable[[str], float]] = {
    "diskspd_requests": _requests,
    **{f"diskspd_{name}": partial(_figure, name) for name in METRICS},
}
