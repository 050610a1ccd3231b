"""Go's benchmark text: `go test -bench`, and other programs that print its format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bootmatrix.util.quoting import printable
from bootmatrix.util.tool_output import UnreadableError, to_number
from bootmatrix.workloads.readers.benchmarks import Benchmark, Better, Measure, Suite

_NAME = r"Benchmark(?![a-z])\S*"
_RESULT = re.compile(rf"({_NAME})\s+\d+((?:\s+\S+\s+\S+)+)")
# Go prints the name and a tab before it runs a benchmark, so whatever that prints comes between.
_BEGUN = re.compile(rf"({_NAME}) *\t.*")
_ENDED = re.compile(rf"--- (FAIL|SKIP): ({_NAME})")
_PACKAGE_FAILED = re.compile(r"FAIL\s+(\S+)\s.*")
_SETTING = re.compile(r"(pkg|cpu):\s+(.*)")
_DIRECTION = re.compile(r"^Unit[ \t]+(\S+)[ \t].*?\bbetter=(higher|lower)\b", re.M)
_PROCESSORS = re.compile(r"-([1-9][0-9]{0,3})$")
_USUAL = {
    "ns/op": Measure("time", "ns/op", "lower"),
    "MB/s": Measure("throughput", "MB/s", "higher"),
    "B/op": Measure("memory", "B/op", "lower"),
    "allocs/op": Measure("allocations", "allocs/op", "lower"),
}
_DIRECTIONS: dict[Better, re.Pattern[str]] = {
    "lower": re.compile(r"(.+-)?(ns|us|µs|ms|sec|B|bytes)(/op)?|(ns|us|µs|ms|sec)/.+"),
    "higher": re.compile(r"(.+-)?([kKMG]?i?B|ops?)/s(ec)?"),
}


class _Line(NamedTuple):
    package: str
    name: str
    readings: list[str]
    """Values and their units, in turn."""
    ending: str = ""
    """FAIL, SKIP, or BROKEN for a result that cannot be read."""


def read_go(text: str) -> Suite:
    suite = Suite()
    lines = list(_lines(text, suite))
    suffix = _common_suffix([line.name for line in lines if line.readings])
    suite.note_conditions(None, None, suffix[1:])
    declared = dict(_DIRECTION.findall(text))
    unknown: dict[str, None] = {}
    for line in lines:
        name = line.name.removesuffix(suffix)
        benchmark = suite.benchmark(name.removeprefix("Benchmark") or name, line.package)
        _note_ending(benchmark, line.ending)
        pairs = zip(line.readings[::2], line.readings[1::2], strict=True)
        for value, unit in sorted(pairs, key=lambda pair: pair[1] != "ns/op"):
            if measure := _measure(printable(unit), declared.get(unit)):
                benchmark.add(measure, _number(value))
            else:
                unknown[printable(unit)] = None
    suite.notes += [
        f"passed over {unit}, which may be better either way. Print `Unit {unit} better=higher` or `=lower`"
        for unit in unknown
    ]
    return suite


def _lines(text: str, suite: Suite) -> Iterator[_Line]:
    package, has_failure = "", False
    for line in (line.rstrip() for line in text.split("\n")):
        if setting := _SETTING.fullmatch(line):
            if setting[1] == "pkg":
                package = setting[2]
            else:
                suite.note_conditions(None, setting[2], None)
        elif ended := _ENDED.search(line):
            has_failure |= ended[1] == "FAIL"
            yield _Line(package, ended[2], [], ended[1])
        elif result := _RESULT.fullmatch(line.lstrip()):
            yield _Line(package, result[1], result[2].split())
        elif begun := _BEGUN.fullmatch(line):
            has_failure = True
            yield _Line(package, begun[1], [], "BROKEN")
        elif failed := _PACKAGE_FAILED.fullmatch(line):
            # A package that does not build, or a crash, names no benchmark.
            if not has_failure:
                yield _Line("", failed[1], [], "FAIL")
            has_failure = False


def _common_suffix(names: list[str]) -> str:
    """Go appends the number of CPUs, which a config such as `nosmt` changes. Those of `-cpu 1,2` stay."""
    suffixes = {found[0] if (found := _PROCESSORS.search(name)) else "" for name in names}
    return suffixes.pop() if len(suffixes) == 1 else ""


def _note_ending(benchmark: Benchmark, ending: str) -> None:
    if ending == "SKIP":
        benchmark.is_skipped = True
    elif ending == "FAIL":
        benchmark.failure = "Go reports FAIL"
    elif ending:
        benchmark.failure = benchmark.failure or "other output is in the place of its result"


def _measure(unit: str, declared: Better | None) -> Measure | None:
    if unit in _USUAL:
        return _USUAL[unit]
    better = declared or next((way for way, units in _DIRECTIONS.items() if units.fullmatch(unit)), None)
    return Measure(unit, unit, better) if better else None


def _number(text: str) -> float | str:
    try:
        return to_number(text)
    except UnreadableError:
        return text
