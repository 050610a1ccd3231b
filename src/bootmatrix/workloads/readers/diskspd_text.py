"""The report that DiskSpd prints by default."""

import re
from collections.abc import Iterator

from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.disk_run import (
    INTERRUPTED,
    KIB,
    DiskRun,
    Span,
    Target,
    as_run,
    decimal,
    found,
    whole,
)

_PERCENTILES = {
    "50th": "latency_p50",
    "95th": "latency_p95",
    "99th": "latency_p99",
    "3-nines": "latency_p99_9",
    "max": "latency_max",
}
_UNITS = {"": 1, "B": 1, "KiB": KIB, "MiB": KIB**2, "GiB": KIB**3}


def read_runs(text: str) -> Iterator[DiskRun]:
    tidy = "\n".join(" ".join(words) for line in text.split("\n") if (words := line.split()))
    for report in tidy.split("Input parameters:"):
        head, *results = re.split(r"Results for timespan \d+:", report)
        settings = re.split(r"\btimespan: ?\d+", head)[1:]
        if len(results) > len(settings):
            raise UnreadableError("it has results without their 'Input parameters'")
        # The text names no version, but 2.2, which changed how I/O is issued, also moved this line.
        era = "before 2.2" if "proc count:" in report else "2.2 or later"
        for asked, measured in zip(settings, results, strict=False):
            yield as_run(
                _span(asked, measured),
                tool=f"DiskSpd {era}",
                computer=found(r"^computer name:(.*)", head),
                started=found(r"^start time:(.*)", head),
            )


def _span(asked: str, measured: str) -> Span:
    if "interrupted before the measurements" in measured:
        raise UnreadableError(INTERRUPTED)
    common, *paths = re.split(r"^path: ", asked, flags=re.MULTILINE)
    total = _total(measured)
    count, iops = whole(total["I/Os"]), _measure(total["I/O per s"])
    cpu = re.search(r"^avg\. ?\| ?(\S+)% ?\|[^|\n]*\| ?(\S+)%", measured, re.MULTILINE)
    mean = {"latency": _measure(total["AvgLat"], decimals=3)} if count and "AvgLat" in total else {}
    return Span(
        targets=[_target(path, common) for path in paths],
        threads=whole(_required("thread count", measured)),
        # The column of MiB/s has too few digits, and old versions call it MB/s.
        bytes_per_second=iops * whole(total["bytes"]) / count if count else 0,
        iops=iops,
        milliseconds=mean | _percentiles(measured, len(paths)),
        percent={"cpu": decimal(cpu[1]), "cpu_kernel": decimal(cpu[2])} if cpu else {},
    )


def _target(text: str, common: str) -> Target:
    queue = r"^number of outstanding I/O operations(?: per thread)?: ?(\d+)"
    return Target(
        path=text.partition("\n")[0].strip("'\u2018\u2019"),
        block_bytes=_size(_required("block size", text)),
        random_percent=_random_percent(text),
        write_percent=_write_percent(text),
        queue_depth=whole(found(queue, text) or found(queue, common) or _required("outstanding I/O", text)),
        cached=not re.search(
            r"^(local )?software (and hardware (write )?)?cache disabled", text, re.MULTILINE
        ),
        write_through=bool(re.search(r"writethrough on|hardware (write )?cache disabled", text)),
        rate_limit=found(r"rate-limited to (.*)", text),
    )


def _size(text: str) -> int:
    number, unit = re.split(r"(?=[A-Z]|$)", text, maxsplit=1)
    if unit not in _UNITS:
        raise UnreadableError(f"the block size is in {unit[:20]!r}, which is no unit of DiskSpd's")
    return round(decimal(number) * _UNITS[unit])


def _random_percent(text: str) -> int:
    if share := found(r"\((\d+)% random\)", text):
        return whole(share)
    if not (order := found(r"^using (?:interlocked )?(random|sequential) I/O", text)):
        raise UnreadableError("it does not say whether the I/O was random or sequential")
    return 100 if order == "random" else 0


def _write_percent(text: str) -> int:
    if share := found(r"read/write ratio: \d+/(\d+)\)", text) or found(r"write/read ratio: (\d+)/100", text):
        return whole(share)
    if not (direction := found(r"^performing (read|write) test", text)):
        raise UnreadableError("it does not say whether the test read or wrote")
    return 100 if direction == "write" else 0


def _total(measured: str) -> dict[str, str]:
    """Returns the last row of the table 'Total IO' by column. Which columns it has depends on the flags."""
    table = measured.partition("\nTotal IO\n")[2].partition("\nRead IO")[0]
    names = [name.strip() for name in found(r"^thread ?\|(.*)\| ?file\b", table).split("|")]
    cells = [cell.strip() for cell in found(r"^total:(.*)", table).split("|")]
    if len(names) != len(cells) or not {"bytes", "I/Os", "I/O per s"} <= set(names):
        raise UnreadableError("its table 'Total IO' is missing, cut off or wrapped")
    return dict(zip(names, cells, strict=True))


def _percentiles(measured: str, targets: int) -> dict[str, float]:
    """Of several targets, each has a table of its own before the one for all."""
    before, marker, table = measured.rpartition("\n%-ile")
    if not marker or (targets > 1 and not before.endswith(("\ntotal:", "\nTotal latency distribution:"))):
        return {}
    cells = {name: found(rf"^{row} ?\|[^|\n]*\|[^|\n]*\|(.*)", table) for row, name in _PERCENTILES.items()}
    return {name: _measure(cell, decimals=3) for name, cell in cells.items() if cell not in ("", "N/A")}


def _measure(text: str, decimals: int = 2) -> float:
    value = decimal(text)
    if not re.search(rf"[.,]\d{{{decimals}}}$", text):
        raise UnreadableError(f"{text!r} is cut off: DiskSpd prints {decimals} decimals there")
    return value


def _required(label: str, text: str) -> str:
    if not (value := found(rf"^{label}:(.*)", text)):
        raise UnreadableError(f"it has no line '{label}'")
    return value
