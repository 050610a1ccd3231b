"""CrystalDiskMark's text export. Its labels are English whatever the language of its window."""

import math
import re
from collections.abc import Iterator

from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.disk_run import KIB, MB, Access, DiskRun, decimal, found, time_in

_BANNER = re.compile(r"(?=CrystalDiskMark \d[^\n]{0,60}(?:\(C\)|\u00a9))")
_NUMBER = r"\d[\d.,' ]{0,24}?"
# White space may be a line break, where a mail program wrapped the export.
_ITEM = re.compile(
    rf"""
      \[ (?P<section>Read|Write|Mix) \] (?: \s* Read \s* \d+% \s*/\s* Write \s* (?P<mix>\d\d?) % )?
    | (?P<other_section> \[ [^\]\d]{{1,20}} \] ) (?= \s*+ (?:SEQ|RND|Sequential|Random) \s+ \d )
    | \b (?P<order>Sequential|Random|SEQ|RND) \s*+
      (?: (?P<direction>Read|Write) \s*+ )?
      (?: (?P<size>[1-9]\d{{0,5}}) \s* (?P<unit>[KM]) i?B \s*+ )?
      (?: \( (?: QD?= \s* (?P<queue>\d{{1,5}}) )? ,? \s* (?: T= \s* (?P<threads>\d{{1,5}}) )? \) \s*+ )?
      : \s* (?P<throughput>{_NUMBER}) \s* MB/s
      (?: \s*+ \[ \s* (?P<iops>{_NUMBER}) \s* IOPS \] )?
      (?: \s*+ < \s* (?P<latency>{_NUMBER}) \s* [u\u00b5\u03bc]s \b )?
    | (?P<damaged> \( (?:QD?|T)= | IOPS \] | \b Sequential \s (?:Read|Write) \s* : )
    """,
    re.VERBOSE | re.MULTILINE,
)
_WRITE_PERCENT = {"Read": 0, "Write": 100}


def read_crystal(text: str) -> list[DiskRun]:
    """Returns the tests of every export in the text. Raises UnreadableError."""
    runs: list[DiskRun] = []
    first_line = 1
    for export in _BANNER.split(unquoted(visible(text))):
        runs += _runs(export, first_line)
        first_line += export.count("\n")
    return runs


def _runs(export: str, first_line: int) -> Iterator[DiskRun]:
    conditions, time = _conditions(export), time_in(found(r"\bDate ?:(.*)", export))
    section: int | None = None
    for item in _ITEM.finditer(export):
        if item["section"]:
            section = int(item["mix"]) if item["mix"] else _WRITE_PERCENT.get(item["section"])
            continue
        try:
            if item["other_section"]:
                raise UnreadableError("a heading is not worded as CrystalDiskMark words it")
            if item["damaged"]:
                raise UnreadableError("a result is not worded as CrystalDiskMark words it")
            access = _access(item, section)
            yield DiskRun(access, _metrics(item, access), conditions, time)
        except UnreadableError as error:
            line = first_line + export.count("\n", 0, item.start())
            raise UnreadableError(f"line {line}: {error}") from error


def _access(item: re.Match[str], section: int | None) -> Access:
    write_percent = _WRITE_PERCENT.get(item["direction"], section)
    if write_percent is None:
        raise UnreadableError("no [Read], [Write] or [Mix] heading says what this result measures")
    is_random = item["order"] in ("Random", "RND")
    if item["size"]:
        block = int(item["size"]) * (KIB if item["unit"] == "K" else KIB * KIB)
    elif is_random or not item["direction"]:
        raise UnreadableError("a result has no block size")
    else:
        # Up to version 6 these sizes are fixed and not printed.
        block = 128 * KIB if item["queue"] else KIB * KIB
    return Access(block, 100 * is_random, write_percent, int(item["queue"] or 1), int(item["threads"] or 1))


def _metrics(item: re.Match[str], access: Access) -> dict[str, float]:
    metrics = {name: decimal(item[name]) for name in ("throughput", "iops", "latency") if item[name]}
    if "iops" in metrics:
        # The tool works out one from the other, so they differ by rounding only unless one was misread.
        megabytes = access.block_bytes / MB
        rounding = 0.1 * megabytes + 0.001
        if not math.isclose(
            metrics["iops"] * megabytes, metrics["throughput"], rel_tol=0.01, abs_tol=rounding
        ):
            raise UnreadableError(f"{item['throughput']} MB/s does not agree with {item['iops']} IOPS")
    # What was not measured is printed as zero.
    return {name: value for name, value in metrics.items() if value} if metrics["throughput"] else {}


def _conditions(export: str) -> dict[str, str]:
    test = found(r"^[ \t]*Test ?:(.*)", export)
    return {
        "tool": found(r"\A(CrystalDiskMark \S+)", export),
        "drive": found(r"\[([A-Z]:)", test),
        "file size": found(r"^(\d+ ?[MG]i?B)", test),
        "test data": test and ("zeros" if re.search(r"<(All )?0(x00|Fill)", export) else "random"),
        "Windows build": found(r"^[ \t]*OS ?:.*\bBuild (\d+)", export),
    }
