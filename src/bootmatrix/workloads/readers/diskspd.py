"""DiskSpd's report, as XML or as text. Every function here raises UnreadableError, and reads no file."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers import diskspd_text, diskspd_xml
from bootmatrix.workloads.readers.disk_run import METRICS, DiskRun


def read_diskspd(text: str) -> list[DiskRun]:
    """Returns one run for each time span of each report in the text."""
    text = unquoted(visible(text.replace("\r\n", "\n")))
    runs = [*diskspd_xml.read_runs(text), *diskspd_text.read_runs(text)]
    if not runs:
        raise UnreadableError("it has no results of DiskSpd")
    return runs


def _figure(name: str, output: str) -> float:
    metrics = diskspd_metrics(output)
    if name not in metrics:
        raise UnreadableError("it is not in DiskSpd's report. Use DiskSpd 2.0.21 or later")
    return metrics[name]


@lru_cache(maxsize=16)
def diskspd_metrics(output: str) -> dict[str, float]:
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
