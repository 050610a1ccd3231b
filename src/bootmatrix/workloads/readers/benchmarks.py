"""What a benchmark harness printed, in one shape for Go, pyperf, Google Benchmark and hyperfine."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.tool_output import UnreadableError

Better = Literal["higher", "lower"]


class Measure(NamedTuple):
    name: str
    unit: str
    better: Better


@dataclass
class Benchmark:
    values: dict[Measure, list[float]] = field(default_factory=dict)
    """The first measure is the primary one."""
    failure: str = ""
    is_skipped: bool = False

    def add(self, measure: Measure, value: object) -> None:
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
            self.failure = self.failure or f"its {measure.name} is {printable(quoted(str(value)))}"
        else:
            self.values.setdefault(measure, []).append(float(value))


@dataclass
class Suite:
    benchmarks: dict[tuple[str, str], Benchmark] = field(default_factory=dict)
    """The keys are a scope, such as Go's package, and the name in it."""
    conditions: dict[str, str] = field(default_factory=dict)
    """What the harness says of the machine: `computer`, `CPU` and `number of CPUs`."""
    time: datetime | None = None
    notes: list[str] = field(default_factory=list)
    ambiguous: set[str] = field(default_factory=set)
    """These names have another scope in another file."""

    def benchmark(self, name: str, scope: str = "") -> Benchmark:
        if not isinstance(name, str) or not name.strip():
            raise UnreadableError("a benchmark has no name")
        return self.benchmarks.setdefault((scope, name), Benchmark())

    def note_conditions(self, computer: object, cpu: object, count: object) -> None:
        given = {"computer": computer, "CPU": cpu, "number of CPUs": count}
        self.conditions |= {key: printable(str(value)) for key, value in given.items() if value}

    @property
    def measured(self) -> dict[str, dict[Measure, list[float]]]:
        """A benchmark that failed even once gives no number, since its other runs are only survivors."""
        return {name: each.values for name, each in self.named().items() if each.values and not each.failure}

    @property
    def failures(self) -> list[str]:
        return [f"{name} ({each.failure})" for name, each in self.named().items() if each.failure]

    @property
    def skipped(self) -> list[str]:
        return [name for name, each in self.named().items() if each.is_skipped and not each.values]

    def named(self) -> dict[str, Benchmark]:
        """A name shows its scope only where that is needed to tell two apart."""
        clashing = self.ambiguous | clashing_names([self])
        return {
            printable(f"{name} ({scope})" if scope and name in clashing else name): each
            for (scope, name), each in self.benchmarks.items()
        }


def clashing_names(suites: Iterable[Suite]) -> set[str]:
    counts = Counter(name for _, name in {key for suite in suites for key in suite.benchmarks})
    return {name for name, count in counts.items() if count > 1}
