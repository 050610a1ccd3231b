"""Why a config is slower, in sentences, in tables and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from bootmatrix.analysis.explanation.crossings import Amount, Crossings
from bootmatrix.analysis.explanation.explain import Explanation
from bootmatrix.analysis.explanation.symbols import Change
from bootmatrix.analysis.model import Comparison
from bootmatrix.outputs import phrases
from bootmatrix.outputs.screen import Column, Row, Screen

_NAMES = {"syscalls": "system calls", "vm_exits": "VM exits", "vm_exits_to_user": "VM exits to user space"}
_SAMPLED_BY = {
    "cpu-clock": "the timer, since the CPU offers no counters",
    "cycles": "the CPU's cycle counter",
}
_MOST_NAMED, _MOST_ROWS = 3, 15
_OF_RESULT = ("host", "workload", "config", "baseline", "metric", "ratio", "low", "high", "verdict")


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


def as_json(explanations: Iterable[Explanation]) -> str:
    return to_json({"explanations": list(map(as_data, explanations))}, indent=2).decode()


def as_data(one: Explanation) -> dict[str, object]:
    def changes(found: list[Change]) -> list[dict[str, object]]:
        return [vars(change) | {"finding": change.is_finding} for change in found]

    return (
        {key: getattr(one.result, key) for key in _OF_RESULT}
        | {key: value for key, value in vars(one).items() if key not in ("result", "profiled")}
        | {"symbols": changes(one.symbols), "mitigations": changes(one.mitigations)}
    )


def as_text(explanations: Iterable[Explanation], width: int, colour: bool) -> str:
    """All the answers come first, and then their tables."""
    answers, details = Screen(width, colour), Screen(width, colour)
    for one in explanations:
        answers.paragraph(title(one), "bold")
        answers.paragraph(" ".join(sentences(one)), indent=2)
        for text in one.missing:
            answers.paragraph(f"{text}.", "yellow", 2, "! ")
        answers.blank()
        if one.events:
            details.paragraph(title(one), "bold")
            details.rule()
        for table in tables(one):
            rows = [Row(label, cells) for label, *cells in table.rows]
            columns = [Column(right=True)] * (len(table.header) - 1)
            details.table(columns, [Row(table.header[0], table.header[1:], "dim"), *rows])
            details.blank()
        for text in notes(one):
            details.paragraph(text, "dim")
        details.blank()
    return f"{answers}\n{details}".rstrip()


def title(one: Explanation) -> str:
    result = one.result
    return f"{result.host}: {result.workload} under {result.config}, against {result.baseline}"


def sentences(one: Explanation) -> Iterator[str]:
    result = one.result
    if result.verdict in ("faster", "slower"):
        yield f"{result.workload} is {phrases.change(result.ratio)}."
    else:
        yield f"No change in {result.workload} is shown ({' '.join(phrases.result(result))})."
    if one.crossings and one.crossings.share:
        yield from _of_crossings(result, one.crossings, one.crossings.share)
    findings = [change for change in one.symbols if change.is_finding]
    if grouped := [change for change in one.mitigations if change.is_finding]:
        yield f"The code of mitigations changed the time by {_listed(grouped)}."
    if ordinary := [change for change in findings if not change.mitigation]:
        yield f"{'Elsewhere the' if grouped else 'The'} time changed by {_listed(ordinary)}."
    if one.symbols and not (findings or grouped):
        yield "No symbol is shown to have changed" + (", which takes more rounds." if one.boots < 3 else ".")
    if differing := dict.fromkeys(each.mitigation for each in one.unseen if len(each.active_under) == 1):
        yield f"The configs differ in {', '.join(differing)}, which a profile cannot show in full."


def _of_crossings(result: Comparison, found: Crossings, share: Amount) -> Iterator[str]:
    main = max(found.parts, key=lambda part: abs(part.time.value))
    how = "adds to" if main.added_ns > 0 else "takes off"
    yield f"It makes {_rounded(main.rate)} {_name(main.event)} a second."
    price = f"At the {_rounded(abs(main.added_ns))} ns that this config {how} each"
    part, interval = f"{share.value:z.0%}", f"{share.low:z.0%} to {share.high:z.0%}"
    if 0.5 < result.ratio < 2:
        points = 100 * abs(result.ratio - 1)
        digits = int(points < 9.95)
        size = f"{share.value * points:z.{digits}f} of those {points:.{digits}f} points"
        size += f" ({part}, with an interval of {interval})"
    else:
        size = f"{part} of the change in time ({interval})"
    yield f"{price}, they and the other crossings into the kernel explain {size}."
    yield f"The remainder is {1 - share.value:z.0%}."


def tables(one: Explanation) -> Iterator[Table]:
    result, added = one.result, ("Time added", "Interval")
    if one.events:
        yield Table(
            ("In one run", result.baseline, result.config, "For equal work"),
            [
                (
                    _name(event),
                    f"{count.baseline_value:,.0f}",
                    f"{count.value:,.0f}",
                    phrases.signed(count.ratio) if count.ratio else "",
                )
                for event, count in one.events.items()
            ],
        )
    if found := one.crossings:
        rows = [
            (_name(part.event), _rounded(part.rate), f"{part.added_ns:+z,.0f} ns", *_cells(part.time))
            for part in found.parts
        ]
        sums = {"all crossings": found.explained, "remainder": found.remainder, "whole change": found.whole}
        rows += [(label, "", "", *_cells(amount)) for label, amount in sums.items()]
        yield Table(("Crossing", "A second", "Price", *added), rows)
    if one.mitigations:
        yield Table(("Mitigation's own code", "Time before", *added, ""), list(map(_row, one.mitigations)))
    if one.symbols:
        shown = sorted(one.symbols, key=lambda change: not change.is_finding)[:_MOST_ROWS]
        yield Table(("Symbol", "Time before", *added, ""), list(map(_row, shown)))


def notes(one: Explanation) -> Iterator[str]:
    if one.symbols:
        yield (
            f"Times are shares of {one.result.baseline}'s time for the same work, over "
            f"{phrases.count(one.boots, 'boot')} a side. * marks a change that stands out among all "
            f"{len(one.symbols):,} symbols. Sampled by {_SAMPLED_BY.get(one.sampled_event or '', 'perf')}."
        )
    for each in one.unseen:
        yield f"Unseen under {' and '.join(each.active_under)}: {each.mitigation}: {each.where}."


def _row(change: Change) -> tuple[str, ...]:
    label = change.symbol + f" ({change.mitigation})" * (change.mitigation not in (None, change.symbol))
    cells = _cells(Amount(change.delta, change.low, change.high))
    return label, phrases.percent(change.baseline_time), *cells, "*" * change.is_finding


def _cells(amount: Amount) -> tuple[str, str]:
    if amount.low is None or amount.high is None:
        return phrases.percent(amount.value, "+"), ""
    return phrases.percent(amount.value, "+"), " to ".join(
        phrases.percent(end, "+") for end in (amount.low, amount.high)
    )


def _listed(changes: list[Change]) -> str:
    return ", ".join(f"{phrases.percent(one.delta, '+')} in {one.symbol}" for one in changes[:_MOST_NAMED])


def _name(event: str) -> str:
    return _NAMES.get(event) or event.replace("_", " ").replace("tlb", "TLB")


def _rounded(value: float) -> str:
    return phrases.number(float(f"{value:.2g}"))
