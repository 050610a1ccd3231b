"""Reads fio's JSON. A figure counts only if its job did I/O, all of it whole, at the rate asked for."""

import json
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from bootmatrix.util.tool_output import UnreadableError, json_documents, to_number

# Each figure's keys in a job's results, and what turns it into the metric's unit.
_FIGURES = {
    "iops": (("iops",), 1),
    "throughput": (("bw_bytes",), 1e6),
    "latency": (("lat_ns", "mean"), 1e3),
    "latency_p999": (("lat_ns", "percentile", "99.900000"), 1e3),
    "latency_max": (("lat_ns", "max"), 1e3),
}
_RATE_TOLERANCE = 0.05


def _figure(direction: str, name: str, output: str) -> float:
    results = _results(direction, output)
    keys, divisor = _FIGURES[name]
    return _number(results, *keys) / divisor


def _results(direction: str, output: str) -> Any:
    """The role names each job after its direction."""
    jobs = [job for job in _jobs(output) if job.get("jobname") == direction]
    if len(jobs) != 1:
        raise UnreadableError(f"fio reported {len(jobs)} jobs named {direction}, and one was run")
    if error := _number(jobs[0], "error"):
        raise UnreadableError(f"fio's job ended with error {error:g}. Check the disk and the kernel's log")
    results = jobs[0].get(direction)
    if not _number(results, "total_ios"):
        raise UnreadableError("fio did no I/O. Raise `seconds`")
    if _number(results, "short_ios") or _number(results, "drop_ios"):
        raise UnreadableError("some of fio's I/O was cut short or dropped. Check the disk and its free space")
    _require_rate(results, output)
    return results


def _require_rate(results: Any, output: str) -> None:
    """fio does not count the time that a request is overdue, so a host that lags would seem quick."""
    asked = re.search(r"^fixed rate: (\d+) IOPS$", output, re.M)
    if asked is None:
        return
    iops, tolerance = _number(results, "iops"), _RATE_TOLERANCE
    if re.search(r'"rate_process" *: *"poisson"', output):
        # Requests that come at random fall short by chance too.
        tolerance += 4 / math.sqrt(max(int(asked[1]) * _number(results, "runtime") / 1000, 64))
    if iops < int(asked[1]) * (1 - tolerance):
        raise UnreadableError(f"the host reached {iops:.0f} of the {asked[1]} IOPS asked for. Lower `rate`")


def _number(value: Any, *keys: str) -> float:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            raise UnreadableError(f"fio's report lacks {'.'.join(keys)}. Install a newer fio")
        value = value[key]
    return to_number(json.dumps(value))


def _requests(output: str) -> float:
    return sum(_number(job, way, "total_ios") for job in _jobs(output) for way in ("read", "write"))


def _jobs(output: str) -> list[Any]:
    reports = [each for each in json_documents(output) if isinstance(each, dict) and "fio version" in each]
    return [job for report in reports for job in report.get("jobs", [])]


PARSERS: dict[str, Callable[[str], float]] = {
    f"fio_{direction}_{name}": partial(_figure, direction, name)
    for direction in ("read", "write")
    for name in _FIGURES
} | {"fio_requests": _requests}
