"""Points that are there for the dashboards, since InfluxQL can neither join, nor sort, nor word a result.

None has the tag `cpu`, which can change between two pushes of a running sweep, so that each later point
replaces the earlier one. A result that is due but absent gets a stand-in `cell`: otherwise a config whose
boots all failed would lose its column instead of looking missing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, get_args
from zlib import crc32

import polars as pl

from bootmatrix.analysis.failures import NO_WORK
from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, Analysis, Comparison, Failure, Geomean, Host
from bootmatrix.axes.interface import Outcome
from bootmatrix.mitigations.decode import Vulnerability
from bootmatrix.outputs import cost_phrases, phrases
from bootmatrix.outputs.influx.lines import Field, field_set, line, series_key, tag_text
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord, HostRecord


class _Point(NamedTuple):
    """A point, short of the tag `experiment` and the field `sweep` that all of them share."""

    measurement: str
    tags: dict[str, str]
    fields: dict[str, Field]
    delay: int = 0
    """The point's time, in nanoseconds after the start of the sweep."""


class Metric(NamedTuple):
    workload: str
    name: str
    unit: str
    better: str
    primary: bool

    @property
    def caption(self) -> str:
        """A panel's unit cannot come from its data, so its title has to give it."""
        return f"{self.name}{f' in {self.unit}' * bool(self.unit)}, {self.better} is better"


HostMetrics = dict[str, list[Metric]]


def metrics_by_host(dataset: Dataset) -> HostMetrics:
    """A sweep knows what it meant to measure. Other sources know only what they hold."""
    if dataset.sweeps:
        manifest = dataset.sweeps[0].manifest
        planned = [
            Metric(workload, name, metric.unit, metric.better, metric.primary)
            for workload, metrics in manifest.metrics.items()
            for name, metric in metrics.items()
        ]
        return dict.fromkeys(manifest.plan.hosts, planned)
    sampled = dataset.samples.group_by("host", "workload", "metric", maintain_order=True).agg(
        pl.col("unit", "better").first(), pl.col("primary").any()
    )
    found: HostMetrics = {}
    for host, *metric in sampled.iter_rows():
        found.setdefault(host, []).append(Metric(*metric))
    return found


MOST_CELLS = 50_000
"""Each cell is a series, and InfluxDB 1.x refuses more than a million series."""


def offers_every_baseline(dataset: Dataset) -> bool:
    """The cells of all pairs grow with the square of the configs, so a large sweep keeps its own baseline."""
    metrics = sum(map(len, metrics_by_host(dataset).values()))
    return metrics * len(dataset.configs) * (len(dataset.configs) - 1) <= MOST_CELLS


def view_lines(dataset: Dataset, analysis: Analysis, start: int) -> Iterator[str]:
    metrics = metrics_by_host(dataset)
    baselines = list(dict.fromkeys([analysis.baseline, *(one.baseline for one in analysis.pair_comparisons)]))
    warnings = (
        _Point("warning", {}, {"text": text, "number": number}, number)
        for number, text in enumerate(analysis.warnings, start=1)
    )
    yield from _boot_means(dataset, analysis, metrics, start)
    points = chain(
        _cells(dataset, analysis, metrics, baselines),
        _cost_cells(analysis),
        _hosts(dataset, analysis),
        _choices(analysis, metrics, baselines),
        warnings,
    )
    yield from _lines(dataset, points, start)


def plan_lines(dataset: Dataset, hosts: Iterable[str], start: int) -> Iterator[str]:
    """Yields the menus' entries that need no comparison, and so can be written while a sweep runs.

    The order of the hosts is not known yet. A point at another time would later have to be deleted.
    """
    configs = (_choice("config", config, config != dataset.baseline) for config in dataset.configs)
    return _lines(dataset, chain(configs, (_choice("planned_host", host, 0) for host in hosts)), start)


def _lines(dataset: Dataset, points: Iterable[_Point], start: int) -> Iterator[str]:
    tags, sweep = {"experiment": dataset.name}, {"sweep": dataset.sweep_id}
    for point in points:
        yield line(point.measurement, tags | point.tags, sweep | point.fields, start + point.delay)


def menu_fields(dataset: Dataset, start: int) -> dict[str, Field]:
    """`start` is text because a float cannot hold nanoseconds."""
    return {"id": dataset.sweep_id, "name": tag_text(dataset.name), "start": str(start)}


def mitigation_cell(found: Vulnerability) -> str:
    """The kernel's words can mislead: some states that begin with "Mitigation" leave the host open."""
    if found.affected is False and found.active:
        return f"protected: the CPU is immune; {found.raw.partition('; ')[2]}"
    if found.affected is False:
        return "not affected"
    return f"{({True: 'protected', False: 'open', None: 'unknown'})[found.protected]}: {found.raw}"


_SERIES = ("host", "config", "workload", "metric")
_MILLISECOND = 10**6
"""Grafana draws one point for each series and millisecond."""


def _boot_means(dataset: Dataset, analysis: Analysis, metrics: HostMetrics, start: int) -> Iterator[str]:
    """Yields each boot's geometric mean. There are many, so what a series shares is formatted only once."""
    captions = {(host, one.workload, one.name): one.caption for host in metrics for one in metrics[host]}
    sweep = field_set({"sweep": dataset.sweep_id})
    # A running sweep gains rounds, and a table may repeat a round's number in another group.
    place = pl.col("round") if dataset.sweeps else pl.struct("round", "group").rank("dense").cast(pl.Int64)
    tail = pl.format("round={},value={} {}", "round", "value", place * _MILLISECOND + start)
    series = analysis.boots.select(*_SERIES, tail=tail).group_by(_SERIES, maintain_order=True).agg("tail")
    for host, config, workload, metric, tails in series.iter_rows():
        tags = {"experiment": dataset.name, "host": host, "config": config, "workload": workload}
        head = f"{series_key('boot_mean', tags | {'caption': captions[host, workload, metric]})} {sweep},"
        yield from (head + text for text in tails)


_Subject = Metric | str
"""A metric, or the index of a geometric mean."""

_Skips = dict[tuple[str, str], str]
"""The reason for leaving something out on a host, by its kind and name."""


def _cells(
    dataset: Dataset, analysis: Analysis, metrics: HostMetrics, baselines: Sequence[str]
) -> Iterator[_Point]:
    results = _results(analysis)
    pairs = [(config, baseline) for baseline in baselines for config in dataset.configs if config != baseline]
    means = [*analysis.geomeans, *analysis.pair_geomeans]
    indices = dict.fromkeys([ALL, *(mean.index for mean in means)])
    # A bar has no words but its host's label, which all configs share.
    marked = {(mean.host, mean.baseline, mean.index) for mean in means if mean.missing}
    for place, host in enumerate(analysis.hosts):
        skips = _skips(dataset, host.name)
        failures = [one for one in analysis.failures if one.host == host.name]
        label = _machine_label(host)
        for position, subject in enumerate(chain[_Subject](metrics[host.name], indices)):
            tags, fields = _labels(subject)
            fields |= {"place": place, "position": position}
            for config, baseline in pairs:
                result = results.get((host.name, config, baseline, *tags.values()))
                if result or isinstance(subject, Metric) or subject == ALL:
                    lost = [one for one in failures if one.config == config and _bears_on(one, subject)]
                    text = _result(result, lost) if result else _gap(skips, subject, config, baseline, lost)
                    pair = {"host": host.name, "config": config, "baseline": baseline}
                    text["machine"] = label + " ‡" * ((host.name, baseline, subject) in marked)
                    yield _Point("cell", pair | tags, fields | text)


def _results(analysis: Analysis) -> dict[tuple[str, ...], Comparison | Geomean]:
    results: dict[tuple[str, ...], Comparison | Geomean] = {}
    for one in chain(analysis.comparisons, analysis.pair_comparisons):
        results[one.host, one.config, one.baseline, one.workload, one.metric] = one
    for mean in chain(analysis.geomeans, analysis.pair_geomeans):
        results[mean.host, mean.config, mean.baseline, mean.index] = mean
    return results


def _skips(dataset: Dataset, host: str) -> _Skips:
    plans = (sweep.manifest.plan.hosts[host] for sweep in dataset.sweeps)
    return {(skip.kind, skip.name): skip.reason for plan in plans for skip in plan.skipped}


def _machine_label(host: Host) -> str:
    about = ", ".join(filter(None, [host.generation or host.cpu, "guest" * host.simulated]))
    return f"{host.name} ({about})" if about else host.name


def _labels(subject: _Subject) -> tuple[dict[str, str], dict[str, Field]]:
    if isinstance(subject, str):
        return {"index": subject}, {"row": subject + " (chosen after the fact)" * (subject == AFFECTED)}
    tags = {"workload": subject.workload, "metric": subject.name}
    return tags, {"row": f"{subject.workload} · {subject.name}", "primary": subject.primary}


def _bears_on(failure: Failure, subject: _Subject) -> bool:
    if isinstance(subject, str):
        return not failure.metric
    return failure.workload in ("", subject.workload) and failure.metric in ("", subject.name)


def _result(result: Comparison | Geomean, lost: Sequence[Failure]) -> dict[str, Field]:
    # A chart has no words to say that a dot stands only for the boots that survived.
    is_flattered = result.reason and any(one.crashed for one in lost)
    ratios = {"percent": result.ratio, "percent_low": result.low, "percent_high": result.high}
    percents = {name: (ratio - 1) * 100 for name, ratio in ratios.items() if ratio is not None}
    lacks = phrases.lacks(result)
    marks = " †" * bool(result.warnings or is_flattered) + " ‡" * bool(lacks)
    notes = [*result.warnings, lacks, phrases.next_step(result)]
    fields: dict[str, Field] = {
        "result": " ".join(phrases.result(result)) + marks,
        "verdict": result.verdict,
        **({} if is_flattered else percents),
        "interval": phrases.interval(result),
        "evidence": phrases.evidence([result]),
        "note": "; ".join(filter(None, notes)),
    }
    if isinstance(result, Geomean):
        return fields | {"workloads": len(result.workloads), "lacks": ", ".join(result.missing)}
    return fields | {
        "value": phrases.quantity(result.value, result.unit),
        "baseline_value": phrases.quantity(result.baseline_value, result.unit),
    }


def _gap(
    skips: _Skips, subject: _Subject, config: str, baseline: str, lost: Sequence[Failure]
) -> dict[str, Field]:
    needs = [("config", config), ("config", baseline)]
    if isinstance(subject, Metric):
        needs.append(("workload", subject.workload))
    reasons = [skips[need] for need in needs if need in skips]
    word = "skipped" if reasons else "missing"
    return {"result": word, "verdict": word, "note": "; ".join(reasons or map(str, lost))}


def _cost_cells(analysis: Analysis) -> Iterator[_Point]:
    figures = ((split, cost) for split in analysis.splits for cost in split.costs)
    for position, (split, cost) in enumerate(figures):
        tags = {"host": split.host.name, "workload": split.workload, "index": split.index}
        # A bar that lacks a part would otherwise look like a cheap machine.
        is_short = any(one.missing for one in split.stacked)
        machine = _machine_label(split.host)
        fields: dict[str, Field] = {
            "row": cost_phrases.subject(split),
            "mitigation": cost_phrases.label(cost),
            "result": cost_phrases.figure(cost),
            "percent": None if cost.cost is None else cost.cost * 100,
            "measured": cost.cost is not None,
            "interval": cost_phrases.interval(cost),
            "of_total": cost_phrases.of_total(cost, split),
            "note": cost_phrases.note(cost),
            "bar": f"{machine}: total {cost_phrases.size(split.total)}" + ", incomplete" * is_short,
            "position": position,
        }
        yield _Point("cost_cell", tags | {"kind": cost.kind, "config": cost.config}, fields)


def _hosts(dataset: Dataset, analysis: Analysis) -> Iterator[_Point]:
    sampled = Counter(dataset.samples.select("host", "config", "round", "group").unique()["host"])
    lost = _failed_workloads(dataset, analysis)
    for host in analysis.hosts:
        fields: dict[str, Field] = {
            "processor": host.cpu,
            "simulated": host.simulated,
            "cause": "",
            **dict.fromkeys((*get_args(Outcome), "missing"), 0),
            **(_record(dataset.sweeps[0], host.name) if dataset.sweeps else {"ok": sampled[host.name]}),
        }
        causes = [str(fields["cause"]), *filter(None, lost[host.name].values())]
        fields |= {"failed_workloads": len(lost[host.name]), "cause": "; ".join(filter(None, causes))}
        yield _Point("host", {"host": host.name}, fields)


def _failed_workloads(dataset: Dataset, analysis: Analysis) -> dict[str, dict[tuple[str, str], str]]:
    """Returns by host each config and workload that crashed or did no work, with any unrecorded cause.

    The analysis leaves out what the baseline lost as often, which an alert must not.
    """
    lost: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for boot in (boot for sweep in dataset.sweeps for boot in sweep.boots if boot.outcome == "ok"):
        for name, workload in boot.workloads.items():
            if workload.outcome == "failed":
                lost[boot.host][boot.config, name] = ""
    zeros = dataset.samples.filter(pl.col("value") <= 0, "primary").select("host", "config", "workload")
    found = [(*row, NO_WORK) for row in zeros.unique(maintain_order=True).rows()]
    found += [(one.host, one.config, one.workload, one.cause) for one in analysis.failures if one.workload]
    for host, config, name, cause in found:
        lost[host].setdefault((config, name), f"{config}, {name}: {cause}")
    return lost


def _record(sweep: Sweep, host: str) -> dict[str, Field]:
    boots = [boot for boot in sweep.boots if boot.host == host]
    causes = _causes(sweep.hosts.get(host, HostRecord(host=host)), boots)
    return {
        **Counter[str](boot.outcome for boot in boots),
        "missing": sweep.boots_due(host) - len(boots),
        "excluded": sum(
            one.boots for one in sweep.exclusions.values() if one.host == host and not one.workload
        ),
        "cause": "; ".join(dict.fromkeys(filter(None, causes))),
        **_versions([boot for boot in boots if boot.config == sweep.manifest.baseline]),
    }


def _causes(record: HostRecord, boots: Sequence[BootRecord]) -> Iterator[str]:
    yield from (record.problem, record.restore_problem)
    for boot in boots:
        if not boot.applies:
            continue
        if boot.outcome != "ok":
            yield f"{boot.config}: {boot.cause or boot.outcome}"
            continue
        for name, workload in boot.workloads.items():
            if workload.outcome == "failed":
                yield f"{boot.config}, {name}: {workload.cause or workload.outcome}"


def _versions(boots: Sequence[BootRecord]) -> dict[str, Field]:
    """InfluxQL can find where a number changes, but not a text, so each version comes with a checksum."""
    proven = [boot.observed for boot in boots if boot.outcome == "ok" and boot.observed]
    if not proven:
        return {}
    state = proven[-1]
    versions = {"kernel": state.kernel, "microcode": " ".join(state.microcode), "bios": state.bios_build.name}
    known = {name: text for name, text in versions.items() if text}
    return {**known, **{f"{name}_checksum": crc32(text.encode()) for name, text in known.items()}}


def _choices(analysis: Analysis, metrics: HostMetrics, baselines: Sequence[str]) -> Iterator[_Point]:
    """Yields the menus' entries. InfluxQL sorts by time alone, so delays set their order."""
    for place, host in enumerate(analysis.hosts):
        yield _choice("host", host.name, place)
    for baseline in baselines:
        yield _choice("baseline", baseline, baseline != analysis.baseline)
    every_metric = dict.fromkeys(metric for of_host in metrics.values() for metric in of_host)
    for workload in dict.fromkeys(metric.workload for metric in every_metric):
        yield _choice("workload", workload, workload == CONTROL)
    for metric in every_metric:
        about = {"workload": metric.workload, "metric": metric.name}
        yield _choice("metric", metric.name, not metric.primary, **about)
        yield _choice("caption", metric.caption, not metric.primary, **about)


def _choice(menu: str, entry: str, place: int, **tags: str) -> _Point:
    """A menu is filled from a field, and what is chosen is then matched against tags."""
    return _Point("choice", {"menu": menu, "entry": entry, **tags}, {"name": tag_text(entry)}, place)
