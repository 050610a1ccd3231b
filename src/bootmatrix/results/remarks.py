"""Exclusions and notes as every output shows them. The fields are JSON keys."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

_MOST_NAMED = 6


@dataclass(frozen=True)
class Exclusion:
    """The boots of one host that were taken out of the figures for one reason."""

    sweep: str
    host: str
    boots: int
    failed: int
    """This many of them had failed or were rejected."""
    configs: list[str]
    rounds: list[int]
    workload: str | None
    """If a workload is named, the rest of each boot still counts."""
    why: str
    by: str
    time: str

    @property
    def subject(self) -> str:
        """Returns a text such as "fio in 2 boots (off, rounds 2, 3)"."""
        rounds = f"round{'s' * (len(self.rounds) > 1)} {_some(self.rounds)}"
        failed = f"; {self.failed} had failed" * bool(self.failed)
        part = f"{self.workload} in " if self.workload else ""
        return f"{part}{_boots(self.boots)} ({_some(self.configs)}, {rounds}{failed})"

    @property
    def text(self) -> str:
        return f"excluded {self.subject}: {one_line(self.why)}"

    def __str__(self) -> str:
        return f"{self.host}: {self.text}"


@dataclass(frozen=True)
class Note:
    sweep: str
    text: str
    by: str
    time: str

    def __str__(self) -> str:
        return f"Note of {self.time[:10]} by {self.by}: {one_line(self.text)}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def in_short(exclusions: Sequence[Exclusion]) -> str:
    """Returns one line for any number of exclusions, which gives the latest reasons first."""
    whole = sum(one.boots for one in exclusions if not one.workload)
    partial = sum(one.boots for one in exclusions if one.workload)
    counts = [_boots(whole)] * bool(whole) + [f"a workload in {_boots(partial)}"] * bool(partial)
    reasons = list(dict.fromkeys(one_line(one.why) for one in reversed(exclusions)))
    return f"Excluded {' and '.join(counts)}: {_some(reasons, '; ')}" if exclusions else ""


def write_exclusions(exclusions: Iterable[Exclusion]) -> str:
    """Returns the form in which an export carries them."""
    return json.dumps(list(map(asdict, exclusions)), ensure_ascii=False)


def read_exclusions(text: str) -> list[Exclusion]:
    """Returns nothing for a text that `write_exclusions` did not write, such as a table's own column."""
    if not text:
        return []
    # A table without exclusions is read sooner than this is imported.
    from pydantic import TypeAdapter

    try:
        return TypeAdapter(list[Exclusion]).validate_json(text)
    except ValueError:
        return []


def _boots(count: int) -> str:
    return f"{count} boot{'s' * (count != 1)}"


def _some(items: Sequence[object], separator: str = ", ") -> str:
    more = len(items) - _MOST_NAMED
    return separator.join(map(str, items[:_MOST_NAMED])) + f" and {more} more" * (more > 0)
