"""The one result of a Phoronix Test Suite run that an experiment asks for.

The role's script prints what is asked for, and then PTS's composite.xml.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.phoronix_xml import (
    BETTER,
    PassedOver,
    bar_graphs,
    named_results,
    parse_document,
    text_at,
    values_by_system,
)

_REPORT = re.compile(
    r"^wanted unit: (?P<unit>.*)\nwanted better: (?P<better>.*)\nwanted result: (?P<result>.*)\n"
    r"(?P<document><\?xml(?s:.*))",
    re.M,
)
_MOST_SHOWN = 8


@dataclass(frozen=True)
class _Result:
    label: str
    unit: str
    better: str
    value: float

    def __str__(self) -> str:
        return printable(f"{quoted(self.unit)}, {self.better} is better ({self.label})")


def pts_result(output: str) -> float:
    wanted = _REPORT.search(output)
    if wanted is None:
        raise UnreadableError("the output has no result file")
    results = _read_results(wanted["document"])
    named = [result for result in results if wanted["result"] in result.label]
    # A label that ends in the text wins, so that `Threads: 1` can be told from `Threads: 16`.
    named = [result for result in named if result.label.endswith(wanted["result"])] or named
    found = [result for result in named if (result.unit, result.better) == wanted.group("unit", "better")]
    if len(found) == 1:
        return found[0].value
    if found:
        raise UnreadableError(f"{len(found)} results fit: {_listed(found)}. Choose one with `result`")
    raise UnreadableError(
        f"no result fits `unit`, `better` and `result`. The profile gave: {_listed(results)}. "
        "Correct the experiment"
    )


def _read_results(document: str) -> list[_Result]:
    path, passed_over, results = Path("composite.xml"), PassedOver(), []
    try:
        graphs = bar_graphs(parse_document(path, document.encode()), passed_over)
        for graph, label, _, _ in named_results(graphs, ours=False):
            if runs := [run for runs in values_by_system(path, graph, passed_over).values() for run in runs]:
                unit, better = text_at(graph, "Scale"), BETTER[text_at(graph, "Proportion")]
                results.append(_Result(label, unit, better, sum(runs) / len(runs)))
        if not results:
            raise InputError(
                " ".join([f"{path}: has no result that can be compared.", *passed_over.warnings()])
            )
    except InputError as error:
        raise UnreadableError(printable(str(error))) from error
    return results


def _listed(results: list[_Result]) -> str:
    more = len(results) - _MOST_SHOWN
    return "; ".join(map(str, results[:_MOST_SHOWN])) + f"; and {more} more" * (more > 0)


PARSERS: dict[str, Callable[[str], float]] = {"pts_result": pts_result}
