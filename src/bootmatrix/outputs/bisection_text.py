"""A bisection's readings and its answer, for people and as JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from pydantic_core import to_json

from bootmatrix.analysis.explanation.explain import Explanation
from bootmatrix.outputs import phrases, units
from bootmatrix.outputs.explain_text import as_data
from bootmatrix.outputs.screen import Screen
from bootmatrix.results.bisection import Answer, Bisection, Change, Reading

_PURPOSES = {"ends": "an end", "search": "searching", "confirm": "confirming"}
_MOST_CANDIDATES = 12
_CHART_COLUMNS = 32


def reading_line(bisection: Bisection, reading: Reading) -> str:
    label = f"{bisection.label(reading.commit)} ({_PURPOSES[reading.purpose]})"
    if reading.value is None:
        return f"{label} could not be tested: {reading.cause.splitlines()[0].removesuffix(' Its log ends:')}"
    return f"{label}: {_quantity(bisection, reading.value, reading.unit)}"


def as_json(
    bisection: Bisection,
    readings: Sequence[Reading],
    answer: Answer,
    folder: Path,
    why: Sequence[Explanation],
) -> str:
    listed = [
        one.model_dump(include={"purpose", "value", "unit", "cause"})
        | {"commit": bisection.commits[one.commit].name}
        for one in readings
    ]
    more = {"readings": listed, "folder": str(folder), "explanations": list(map(as_data, why))}
    return to_json(answer.model_dump() | more, indent=2).decode()


def as_text(
    bisection: Bisection, readings: Sequence[Reading], answer: Answer, width: int, colour: bool
) -> str:
    screen = Screen(width, colour)
    for line in chart(bisection, readings, answer):
        screen.verbatim(line)
    screen.blank()
    headline, *rest = verdict(bisection, readings, answer)
    screen.paragraph(headline, "bold")
    for text in rest:
        screen.paragraph(text.strip(), indent=2 * text.startswith(" "))
    screen.paragraph(
        f"That took {phrases.count(answer.boots, 'call' if bisection.question.command else 'boot')}."
    )
    return str(screen)


def verdict(bisection: Bisection, readings: Sequence[Reading], answer: Answer) -> Iterator[str]:
    places = {commit.name: place for place, commit in enumerate(bisection.commits)}
    noun = "commit" if bisection.question.git else "config"
    sure = f"{min(answer.probability or 0, 0.999):.1%}"
    ends = f"The bad end is {_against(answer.ends)} the good one." if answer.ends else ""
    if answer.verdict == "no-change":
        yield f"The ends do not differ, so no {noun} is to blame."
    elif answer.verdict == "found":
        yield f"Found {answer.culprit} {answer.subject}"
    elif answer.verdict == "range":
        yield f"It is one of these {len(answer.candidates)} {noun}s. Untestable ones hide which:"
    else:
        yield from _why_undecided(bisection, readings, answer, noun)
    if answer.verdict == "undecided" and answer.candidates:
        yield f"It is {sure} sure to be among {phrases.count(len(answer.candidates), noun)}, likeliest first:"
    for name in answer.candidates[:_MOST_CANDIDATES] * (answer.verdict != "found"):
        yield f"  {bisection.label(places[name])} {bisection.commits[places[name]].subject}"
    if len(answer.candidates) > _MOST_CANDIDATES:
        yield "  The others are in --format json."
    if answer.compared and answer.ratio and answer.low and answer.high:
        before, after = (bisection.label(places[name]) for name in answer.compared)
        effect = _against(Change(ratio=answer.ratio, low=answer.low, high=answer.high))
        yield f"In fresh trials, {after} is {effect} {before}. The answer is {sure} sure."
    yield ends
    if answer.partial and answer.compared and answer.ratio and answer.ends:
        share = math.log(answer.ratio) / math.log(answer.ends.ratio)
        yield (
            f"This is not the only step: it makes about {share:.0%} of the change, and other {noun}s "
            f"move the value too. To find them, search up to {before} and from {after} on."
        )
    if bisection.question.cost_of:
        yield f"All figures are of {bisection.question.cost_of}'s speed as a ratio to the baseline's."


def _why_undecided(
    bisection: Bisection, readings: Sequence[Reading], answer: Answer, noun: str
) -> Iterator[str]:
    if answer.cause == "end":
        failed = next(one for one in reversed(readings) if one.value is None)
        yield f"Undecided: the end {bisection.label(failed.commit)} cannot be tested. Choose one that can."
        yield from failed.cause.splitlines()
    elif answer.cause == "slide":
        yield f"Undecided: the change is gradual, or has several steps. No single {noun} is to blame for it."
    elif answer.cause == "noise":
        yield "Undecided: noise hides whether the ends differ. Use more runs or a quieter machine."
    elif answer.cause == "boots":
        yield "Undecided at the limit of --max-boots. To go on, give --resume with a higher one."
        yield f"More than one {noun} seems to move the value." * answer.partial
    else:
        yield "Undecided: the search was stopped. To go on, give --resume."


def _against(change: Change) -> str:
    words = phrases.change(change.ratio).replace("no change", "no faster")
    interval = phrases.ends(change.ratio, change.low, change.high, is_called_slower=change.ratio < 1)
    return f"{words} (95% interval: {interval}) {'as' if '×' in words else 'than'}"


def _quantity(bisection: Bisection, value: float, unit: str) -> str:
    return phrases.signed(value) if bisection.question.cost_of else units.quantity(value, unit)


def chart(bisection: Bisection, readings: Sequence[Reading], answer: Answer) -> Iterator[str]:
    """Each commit that was tried has a row, oldest first, with a dot for each of its values."""
    values: dict[int, list[float]] = defaultdict(list)
    for reading in sorted(readings, key=lambda reading: reading.commit):
        values[reading.commit] += filter(None, [reading.value])
    logs = [math.log(value) for each in values.values() for value in each]
    if not logs:
        return
    least, span = min(logs), max(logs) - min(logs) or 1
    last = next(reading for reading in readings if reading.value)
    width = max(len(bisection.label(commit)) for commit in values)
    yield f"Values along the history ({last.better} is better)"
    for commit, own in values.items():
        columns = [round((math.log(value) - least) / span * (_CHART_COLUMNS - 1)) for value in own]
        dots = "".join(
            " o"[count] if count < 2 else "O" for count in map(columns.count, range(_CHART_COLUMNS))
        )
        typical = _quantity(bisection, geometric_mean(own), last.unit) if own else "cannot be tested"
        is_blamed = answer.verdict != "undecided" and bisection.commits[commit].name in answer.candidates
        yield f"{'>' if is_blamed else ' '} {bisection.label(commit):{width}} |{dots}| {typical}"
