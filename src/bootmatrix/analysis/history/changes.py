"""The steps in a history of sweeps, in values and in costs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from bootmatrix.analysis.history.conditions import Conditions, Setup
from bootmatrix.analysis.history.levels import (
    METRIC_OF_CONFIG,
    SERIES_OF_NIGHTS,
    history_levels,
    stops,
    working_shares,
    zero_warnings,
)
from bootmatrix.analysis.history.steps import LEAST_NIGHTS, Nights, find_steps
from bootmatrix.analysis.notices import listed
from bootmatrix.results.bisection import Question
from bootmatrix.results.dataset import Dataset, stretch_starts
from bootmatrix.results.folder import Start, in_order
from bootmatrix.results.remarks import Exclusion


@dataclass(frozen=True)
class Change:
    """A step in one series. Later sweeps refine `ratio` and `after`, and leave the rest as it is."""

    host: str
    config: str
    workload: str
    metric: str
    kind: Literal["value", "cost"]
    time: datetime
    """The start of the first sweep after the step."""
    ratio: float
    """The speed after the step against that before: above 1 is better. For a cost, speed is relative.

    It is 0 where the config stopped doing any work.
    """
    cause: str
    """What else differed in that sweep from the one before, if anything."""
    sweep: str
    experiment: str = ""
    baseline: str = ""
    """The baseline of a cost. It is empty for a value."""
    before: float | None = None
    after: float | None = None
    """The levels around the step: a value in `unit`, or for a cost the config's ratio to the baseline."""
    unit: str = ""
    primary: bool = True
    simulated: bool = False
    bisect: str = ""
    """The command that finds the commit, if the step lies between two kernels from git."""


@dataclass(frozen=True)
class Findings:
    changes: list[Change]
    """The changes come oldest first."""
    sweeps: int
    series: int
    """The number of series that had enough comparable sweeps to be searched."""
    warnings: list[str]
    exclusions: list[Exclusion]


LEAST_SWEEPS = 2 * LEAST_NIGHTS

_DIGITS = 9
_MEASURED = [field.name for field in fields(Nights) if field.name != "updated"]


def find_changes(sweeps: list[Dataset]) -> list[Change]:
    """`sweeps` has one dataset for each sweep, in any order. The changes come oldest first."""
    return search(sweeps).changes


def search(sweeps: list[Dataset]) -> Findings:
    timed = [sweep for sweep in sweeps if sweep.time]
    warnings = [f"{sweep.sweep_id} has no time, and was left out" for sweep in sweeps if not sweep.time]
    changes: list[Change] = []
    series = 0
    for part in _histories(timed):
        if len(part) < LEAST_SWEEPS:
            warnings.append(
                f"{part[-1].name}: too few sweeps with samples to search: {len(part)} of {LEAST_SWEEPS}"
            )
            continue
        history = _History(part)
        changes += history.changes()
        warnings += history.warnings()
        series += history.searched
    exclusions = [one for sweep in timed for one in sweep.exclusions]
    return Findings(sorted(changes, key=lambda change: change.time), len(timed), series, warnings, exclusions)


def _histories(sweeps: list[Dataset]) -> list[list[Dataset]]:
    """Returns a history for each experiment. Tables form one, unless they are called after an experiment."""
    experiments = {sweep.name for sweep in sweeps if sweep.sweeps}
    histories: dict[str, list[Dataset]] = defaultdict(list)
    for sweep in in_order(sweeps, _start):
        if sweep.samples.height:
            histories[sweep.name if sweep.name in experiments else ""].append(sweep)
    return list(histories.values())


def _start(dataset: Dataset) -> Start:
    assert dataset.time
    if not dataset.sweeps:
        return Start(Path(dataset.sweep_id), dataset.time)
    sweep = dataset.sweeps[0]
    return Start(sweep.folder.path.absolute(), dataset.time, sweep.manifest.follows)


@dataclass(frozen=True)
class _Series:
    host: str
    config: str
    workload: str
    metric: str
    rows: pl.DataFrame
    """The series' rows of `history_levels`, oldest first. `night` is the sweep's place in the history."""


class _History:
    def __init__(self, sweeps: list[Dataset]) -> None:
        self._sweeps = sweeps
        self._conditions = [Conditions(sweep) for sweep in sweeps]
        self._splits: dict[tuple[int, str], set[str]] = defaultdict(set)
        shares = [working_shares(sweep) for sweep in sweeps]
        nights = np.repeat(np.arange(len(sweeps), dtype=np.uint32), [each.height for each in shares])
        self._zeros = pl.concat(shares).with_columns(night=nights)
        self.searched = 0

    def changes(self) -> Iterator[Change]:
        levels = list(history_levels(self._sweeps, self._zeros))
        if not levels:
            return
        idle = self._zeros.filter(share=0, better="higher").partition_by(METRIC_OF_CONFIG, as_dict=True)
        table = pl.concat(levels).sort(*SERIES_OF_NIGHTS, "night").cast(dict.fromkeys(_MEASURED, pl.Float64))
        starts = stretch_starts(table.select(SERIES_OF_NIGHTS))
        keys = table.select(SERIES_OF_NIGHTS)[starts].rows()
        for key, (start, end) in zip(keys, pairwise([*starts, table.height]), strict=True):
            rows = table.slice(start, end - start)
            series = _Series(key[0], key[1], key[2], key[3], rows)
            stretches = [part for part in self._stretches(series) if part.height >= LEAST_SWEEPS]
            stopped = (
                list(self._stops(rows, idle[key[:-1]])) if key[-1] == "value" and key[:-1] in idle else []
            )
            self.searched += bool(stretches or stopped)
            yield from stopped
            for stretch in stretches:
                for step in find_steps(self._nights(series, stretch)):
                    row, cause = stretch.row(step.place, named=True), self._cause(stretch, step.place)
                    change = self._change(row, step.before, step.after, cause)
                    yield replace(change, bisect=self._bisect_command(change, stretch["night"], step.place))

    def warnings(self) -> Iterator[str]:
        """Yields the warnings, which are complete only once `changes` has run."""
        yield from zero_warnings(self._zeros, self._sweeps)
        for (night, host), reasons in sorted(self._splits.items()):
            yield (
                f"{host}: the history starts anew at {self._sweeps[night].sweep_id}, "
                f"with a change in {listed(sorted(reasons))}"
            )

    def _stretches(self, series: _Series) -> Iterator[pl.DataFrame]:
        """Returns the parts between which something changed that makes values incomparable."""
        known: Setup = {}
        latest = None
        edges = [0]
        host, workload = series.host, series.workload
        described = (series.rows[name].to_list() for name in ("night", "baseline", "unit", "better"))
        for at, (night, baseline, unit, better) in enumerate(zip(*described, strict=True)):
            now = self._conditions[night]
            of_baseline = now.setup(host, baseline, workload) if baseline else {}
            of_config = now.setup(host, series.config, workload)
            if (parts := (of_baseline, of_config, baseline, unit, better)) == latest:
                continue
            latest = parts
            setup = {
                **of_baseline,
                **of_config,
                "the baseline": baseline,
                f"the unit of {workload} {series.metric}": f"{unit} {better}",
            }
            recorded = {name: value for name, value in setup.items() if value}
            if reasons := {name for name, value in recorded.items() if known.get(name, value) != value}:
                self._splits[night, series.host] |= reasons
                edges.append(at)
            known |= recorded
        return (series.rows[start:end] for start, end in pairwise([*edges, series.rows.height]))

    def _nights(self, series: _Series, stretch: pl.DataFrame) -> Nights:
        nights = stretch["night"].to_list()
        versions = [self._conditions[night].versions(series.host, series.config) for night in nights]
        updated = np.array([False, *(then != now for then, now in pairwise(versions))], dtype=np.float64)
        return Nights(**{name: stretch[name].to_numpy() for name in _MEASURED}, updated=updated)

    def _stops(self, rows: pl.DataFrame, idle: pl.DataFrame) -> Iterator[Change]:
        """Yields the steps down to no work at all."""
        for place, night in stops(rows["night"].to_list(), set(idle["night"])):
            last = rows.row(place, named=True)
            before = float(np.median(rows["level"][place + 1 - LEAST_NIGHTS : place + 1]))
            now, then = self._conditions[night], self._conditions[last["night"]]
            cause = "; ".join(now.differences(then, last["host"], last["config"]))
            yield self._change(last | {"night": night}, before, -math.inf, cause)

    def _change(self, row: dict[str, Any], before: float, after: float, cause: str) -> Change:
        sweep, now = self._sweeps[row["night"]], self._conditions[row["night"]]
        sign = -1 if row["kind"] == "value" and row["better"] == "lower" else 1
        assert sweep.time
        return Change(
            **{name: row[name] for name in (*SERIES_OF_NIGHTS, "baseline", "unit", "primary")},
            time=sweep.time,
            ratio=_from_log(after - before),
            cause=cause,
            sweep=sweep.sweep_id,
            experiment=sweep.name,
            before=_from_log(sign * before),
            after=_from_log(sign * after),
            simulated=row["host"] in now.guests,
        )

    def _bisect_command(self, change: Change, nights: pl.Series, place: int) -> str:
        """As with its cause, the sweeps beside the step are asked if its own has no new commit."""
        for at in (place, place - 1, place + 1):
            then, now = (
                self._conditions[night].built_from(change.host, change.config)
                for night in nights[at - 1 : at + 1]
            )
            if then and now and then.git == now.git and then.commit != now.commit:
                question = Question(
                    experiment=change.experiment,
                    git=now.git,
                    good=then.commit[:12],
                    bad=now.commit[:12],
                    workload=change.workload,
                    metric=change.metric,
                    config=change.baseline or change.config,
                    cost_of=change.config * bool(change.baseline),
                )
                return question.command_line(self._sweeps[nights[at]].sweeps[0].folder, [change.host])
        return ""

    def _cause(self, stretch: pl.DataFrame, place: int) -> str:
        """A bad night can move a step by one, so the sweeps beside it are asked if its own has no answer."""
        host, config, baseline = stretch.select("host", "config", "baseline").row(place)
        for at, when in ((place, ""), (place - 1, "one sweep earlier, "), (place + 1, "one sweep later, ")):
            then, now = (self._conditions[night] for night in stretch["night"][at - 1 : at + 1])
            differences = now.differences(then, host, config)
            of_baseline = now.differences(then, host, baseline) if baseline else []
            differences += [f"in {baseline}, {one}" for one in of_baseline if one not in differences]
            if differences:
                return when + "; ".join(differences)
        return ""


def _from_log(log: float) -> float:
    """Rounds the result, because the order of a parallel sum moves the last digits from run to run."""
    return float(f"{math.exp(log):.{_DIGITS}g}")
