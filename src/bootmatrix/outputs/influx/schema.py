"""One sweep as the points of each measurement. docs/reference/influxdb.md lists their tags and fields."""

import html
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

import polars as pl

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.history.changes import Change
from bootmatrix.analysis.model import Analysis, Estimate, Failure
from bootmatrix.axes.interface import Outcome
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.outputs.influx.dashboard_points import (
    menu_fields,
    mitigation_cell,
    offers_every_baseline,
    plan_lines,
    view_lines,
)
from bootmatrix.outputs.influx.lines import Field, boot_starts, field_set, line, nanoseconds, series_key
from bootmatrix.outputs.phrases import count
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord

UNKNOWN_CPU = "unknown"

_BOOT = ("host", "config", "round", "group")
_SERIES = ("host", "config", "workload", "metric", "unit")
_SAMPLES_AT_ONCE = 50_000


class SweepPoints:
    """Not every server can remove a field, so a text that has nothing to say is written as an empty one."""

    def __init__(self, dataset: Dataset, start: int, totals: Mapping[str, Field] | None = None) -> None:
        """`totals` are the fields of the `sweep` point where other slices add to them."""
        self._totals = totals or {}
        self._dataset = dataset
        self._id = dataset.sweep_id
        self._start = start
        self._boot_starts = boot_starts(dataset, start)
        self._recorded = dataset.sweeps[0] if dataset.sweeps else None
        self._cpus = _cpus(self._recorded) if self._recorded else {}
        self._guests = _guests(dataset)

    def lines(self, changes: Sequence[Change] = ()) -> Iterator[str]:
        """`sweep` comes last, so that a dashboard does not list a sweep whose push broke off."""
        analysis = compare(self._dataset, all_pairs=offers_every_baseline(self._dataset))
        if self._recorded:
            yield from self.lines_of_boots(self._recorded.boots)
        else:
            yield from self._imported_boots()
            yield from self._samples(self._dataset.samples)
        yield from self._estimates(analysis)
        yield from map(self._failure, analysis.failures)
        yield from self._attribution(analysis)
        yield from map(self.line_of_change, changes)
        yield from self._notes()
        yield from view_lines(self._dataset, analysis, self._start)
        yield from self.lines_of_progress()
        yield self._sweep(analysis)

    def lines_of_boots(self, boots: Sequence[BootRecord]) -> Iterator[str]:
        """Yields the points that the rest of the sweep cannot change, unlike a comparison."""
        yield from map(self._recorded_boot, boots)
        yield from self._mitigations(boots)
        samples = self._dataset.samples
        keys = [(boot.host, boot.config, boot.round) for boot in boots]
        wanted = pl.DataFrame(keys, samples.select("host", "config", "round").schema, orient="row")
        yield from self._samples(samples.join(wanted, wanted.columns, how="semi", maintain_order="left"))

    def lines_of_progress(self) -> Iterator[str]:
        """Yields how far each host is. It has the menus' fields, since a running sweep has no `sweep`."""
        dataset, sweep = self._dataset, self._recorded
        if sweep:
            finished = Counter(boot.host for boot in sweep.boots)
            planned = {host: sweep.boots_due(host) for host in sweep.manifest.plan.hosts}
        else:
            planned = finished = Counter(host for host, *_ in self._boot_starts)
        boots = sweep.boots if sweep else []
        lost = Counter(boot.host for boot in boots if boot.applies and boot.outcome != "ok")
        yield from plan_lines(dataset, planned, self._start)
        for host, due in planned.items():
            fields = self._fields(
                host,
                planned=due,
                finished=finished[host],
                percent=100 * finished[host] / due if due else 100,
                text=f"{finished[host]} of {count(due, 'boot')}"
                + f", {lost[host]} not ok" * bool(lost[host]),
                **menu_fields(dataset, self._start),
            )
            yield line("sweep_progress", {"experiment": dataset.name, "host": host}, fields, self._start)

    def line_of_change(self, change: Change) -> str:
        """Returns the point of a change whose first sweep is this one."""
        tags = {"workload": change.workload, "metric": change.metric, "kind": change.kind}
        fields = self._fields(
            change.host,
            ratio=change.ratio,
            percent=(change.ratio - 1) * 100,
            cause=change.cause,
            baseline=change.baseline,
            primary=change.primary,
        )
        return line("change", self._tags(change.host, change.config) | tags, fields, self._start)

    def _tags(self, host: str, config: str) -> dict[str, str]:
        cpu = self._cpus.get(host, UNKNOWN_CPU)
        return {"experiment": self._dataset.name, "host": host, "cpu": cpu, "config": config}

    def _fields(self, host: str, **fields: Field) -> dict[str, Field]:
        return {"sweep": self._id, "simulated": host in self._guests, **fields}

    def _recorded_boot(self, boot: BootRecord) -> str:
        state = boot.observed or ObservedState()
        fields = self._fields(
            boot.host,
            round=boot.round,
            outcome=boot.outcome,
            cause=boot.cause,
            seconds=boot.seconds,
            cmdline=state.cmdline,
            kernel=state.kernel,
            microcode=" ".join(state.microcode),
            bios=state.bios_build.name,
            settings="; ".join(f"{label}: {text}" for label, text in state.settings.items()),
            vm_cmdline=state.vm.cmdline if state.vm else None,
            vm_kernel=state.vm.kernel if state.vm else None,
        )
        return line("boot", self._tags(boot.host, boot.config), fields, nanoseconds(boot.started))

    def _imported_boots(self) -> Iterator[str]:
        for (host, config, number, _), start in self._boot_starts.items():
            yield line(
                "boot", self._tags(host, config), self._fields(host, round=number, outcome="ok"), start
            )

    def _mitigations(self, boots: Sequence[BootRecord]) -> Iterator[str]:
        """A VM has a measurement of its own, so that no query takes its state for the host's."""
        proven = [(boot, boot.observed) for boot in boots if boot.outcome == "ok" and boot.observed]
        hosts = {(boot.host, boot.config): state for boot, state in proven}
        vms = {(boot.host, boot.config): state.vm for boot, state in proven if state.vm}
        for measurement, states in (("mitigation", hosts), ("vm_mitigation", vms)):
            for (host, config), state in states.items():
                tags = {"experiment": self._dataset.name, "host": host, "config": config}
                for name, raw in state.vulnerabilities.items():
                    found = decode_vulnerability(name, raw, state.simulated)
                    fields = self._fields(
                        host,
                        raw=found.raw,
                        active=found.active,
                        protected=found.protected,
                        cell=mitigation_cell(found),
                        row=f"{name} in the VM" if states is vms else None,
                    )
                    yield line(measurement, tags | {"vulnerability": name}, fields, self._start)

    def _samples(self, samples: pl.DataFrame) -> Iterator[str]:
        """Python formats what a series shares, and Polars the rest."""
        starts = pl.DataFrame(
            [(*boot, start) for boot, start in self._boot_starts.items()],
            {**samples.select(_BOOT).schema, "start": pl.Int64},
            orient="row",
        )
        text = pl.format("{},round={},value={} {}", "head", "round", "value", pl.col("start") + pl.col("run"))
        for part in samples.iter_slices(_SAMPLES_AT_ONCE):
            series = part.select(_SERIES).unique()
            heads = series.with_columns(head=pl.Series([self._sample_head(*row) for row in series.rows()]))
            placed = part.join(heads, _SERIES, maintain_order="left").join(
                starts, _BOOT, maintain_order="left"
            )
            yield from placed.select(text).to_series().to_list()

    def _sample_head(self, host: str, config: str, workload: str, metric: str, unit: str) -> str:
        key = series_key("sample", self._tags(host, config) | {"workload": workload, "metric": metric})
        return f"{key} {field_set(self._fields(host, unit=unit))}"

    def _estimates(self, analysis: Analysis) -> Iterator[str]:
        for one in analysis.comparisons:
            tags = {"workload": one.workload, "metric": one.metric}
            yield self._estimate("comparison", one, tags, primary=one.primary)
        for mean in analysis.geomeans:
            members = {"workloads": ", ".join(sorted(mean.workloads)), "lacks": ", ".join(mean.missing)}
            yield self._estimate("geomean", mean, {"index": mean.index}, **members)

    def _estimate(self, measurement: str, estimate: Estimate, tags: dict[str, str], **more: Field) -> str:
        tags = self._tags(estimate.host, estimate.config) | {"baseline": estimate.baseline} | tags
        fields = self._fields(
            estimate.host,
            ratio=estimate.ratio,
            low=estimate.low,
            high=estimate.high,
            percent=(estimate.ratio - 1) * 100,
            verdict=estimate.verdict,
            reason=estimate.reason or "",
            warning="; ".join(estimate.warnings),
            **more,
        )
        return line(measurement, tags, fields, self._start)

    def _failure(self, failure: Failure) -> str:
        tags = {name: getattr(failure, name) for name in ("baseline", "workload", "metric")}
        fields = {name: getattr(failure, name) for name in ("lost", "boots", "cause", "crashed")}
        host = failure.host
        return line(
            "failure", self._tags(host, failure.config) | tags, self._fields(host, **fields), self._start
        )

    def _attribution(self, analysis: Analysis) -> Iterator[str]:
        for split in analysis.splits:
            host = split.host.name
            subject = {key: getattr(split, key) for key in ("baseline", "workload", "metric", "index")}
            for one in split.costs:
                tags = self._tags(host, one.config) | subject | {"kind": one.kind, "factor": one.factor}
                fields = self._fields(
                    host,
                    cost=one.cost,
                    low=one.low,
                    high=one.high,
                    missing=one.missing,
                    exercised=one.exercised,
                    note="; ".join(one.notes),
                    warning="; ".join(one.warnings),
                )
                yield line("attribution", tags, fields, self._start)

    def _notes(self) -> Iterator[str]:
        """The tag `entry` keeps apart the notes that share the sweep's time, whichever slice pushes them."""
        dataset, sweep = self._dataset, self._recorded
        if dataset.description:
            yield self._note({"kind": "description"}, dataset.description)
        for name, note in sweep.curation.notes(self._id).items() if sweep else ():
            yield self._note({"kind": "note", "entry": name}, note.text, by=note.by, written=note.time)
        exclusions = (
            sweep.exclusions if sweep else {str(at): one for at, one in enumerate(dataset.exclusions)}
        )
        for name, one in exclusions.items():
            tags = {"kind": "exclusion", "entry": name, "host": one.host}
            yield self._note(tags, str(one), by=one.by, written=one.time, boots=one.boots)

    def _note(self, tags: dict[str, str], text: str, **more: Field) -> str:
        """Grafana reads an annotation as HTML, and a table's cell as text."""
        simulated = tags["host"] in self._guests if "host" in tags else bool(self._guests)
        fields = {"sweep": self._id, "simulated": simulated, "text": text, "html": html.escape(text), **more}
        return line("note", {"experiment": self._dataset.name} | tags, fields, self._start)

    def _sweep(self, analysis: Analysis) -> str:
        fields: dict[str, Field] = {
            **menu_fields(self._dataset, self._start),
            "baseline": self._dataset.baseline,
            "simulated": bool(self._guests),
            # Warnings past this count are out of date.
            "warnings": len(analysis.warnings),
            **dict.fromkeys((*get_args(Outcome), "missing"), 0),
            **(_progress(self._recorded) if self._recorded else {"ok": len(self._boot_starts)}),
            **self._totals,
        }
        return line("sweep", {"experiment": self._dataset.name}, fields, self._start)


def _progress(sweep: Sweep) -> dict[str, float]:
    planned = sum(map(sweep.boots_due, sweep.manifest.plan.hosts))
    ends = ((boot.started - sweep.manifest.started).total_seconds() + boot.seconds for boot in sweep.boots)
    outcomes = Counter[str](boot.outcome for boot in sweep.boots)
    return {**outcomes, "missing": planned - len(sweep.boots), "seconds": max(ends, default=0)}


def _states(sweep: Sweep) -> Iterator[tuple[str, ObservedState]]:
    yield from ((boot.host, boot.observed) for boot in sweep.boots if boot.observed)
    yield from ((host, record.home) for host, record in sweep.hosts.items() if record.home)


def _cpus(sweep: Sweep) -> dict[str, str]:
    """Returns one name for each host, from its survey if possible, so that a failed boot gets it too."""
    return {host: state.cpu.name for host, state in _states(sweep) if state.cpu.name}


def _guests(dataset: Dataset) -> set[str]:
    seen = {host for sweep in dataset.sweeps for host, state in _states(sweep) if state.simulated}
    return seen | set(dataset.samples.filter("simulated")["host"].unique())
