"""One sweep as the points of each measurement. docs/influxdb.md lists their tags and fields."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.model import Analysis, Estimate
from bootmatrix.outputs.influx.lines import Field, line
from bootmatrix.outputs.influx.times import boot_starts, nanoseconds
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord, Outcome
from bootmatrix.state.decode import decode_vulnerability
from bootmatrix.state.observed import ObservedState

UNKNOWN_CPU = "unknown"


class SweepPoints:
    """A later push cannot remove a field, so a text that has nothing to say is written as an empty one."""

    def __init__(self, dataset: Dataset, start: int) -> None:
        self._dataset = dataset
        self._id = dataset.sweep_id
        self._start = start
        self._boot_starts = boot_starts(dataset, start)
        self._recorded = dataset.sweeps[0] if dataset.sweeps else None
        self._cpus = _cpus(self._recorded) if self._recorded else {}
        self._guests = _guests(dataset)

    def lines(self) -> Iterator[str]:
        """`sweep` comes last, so that a dashboard does not list a sweep whose push broke off."""
        analysis = compare(self._dataset)
        if self._recorded:
            yield from map(self._recorded_boot, self._recorded.boots)
            yield from self._mitigations(self._recorded)
        else:
            yield from self._imported_boots()
        yield from self._samples()
        yield from self._estimates(analysis)
        yield self._sweep()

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
            bios=state.bios,
        )
        return line("boot", self._tags(boot.host, boot.config), fields, nanoseconds(boot.started))

    def _imported_boots(self) -> Iterator[str]:
        for (host, config, number, _), start in self._boot_starts.items():
            yield line(
                "boot", self._tags(host, config), self._fields(host, round=number, outcome="ok"), start
            )

    def _mitigations(self, sweep: Sweep) -> Iterator[str]:
        proven = {(boot.host, boot.config): boot.observed for boot in sweep.boots if boot.outcome == "ok"}
        for (host, config), state in proven.items():
            for name, raw in (state or ObservedState()).vulnerabilities.items():
                found = decode_vulnerability(name, raw)
                tags = {
                    "experiment": self._dataset.name,
                    "host": host,
                    "config": config,
                    "vulnerability": name,
                }
                fields = self._fields(host, raw=found.raw, active=found.active, protected=found.protected)
                yield line("mitigation", tags, fields, self._start)

    def _samples(self) -> Iterator[str]:
        for row in self._dataset.samples.drop("sweep", "time").iter_rows(named=True):
            host, config = row["host"], row["config"]
            tags = self._tags(host, config) | {"workload": row["workload"], "metric": row["metric"]}
            fields = self._fields(host, **{name: row[name] for name in ("round", "value", "unit", "better")})
            time = self._boot_starts[host, config, row["round"], row["group"]] + row["run"]
            yield line("sample", tags, fields, time)

    def _estimates(self, analysis: Analysis) -> Iterator[str]:
        for one in analysis.comparisons:
            tags = {"workload": one.workload, "metric": one.metric}
            yield self._estimate("comparison", one, tags, primary=one.primary)
        for mean in analysis.geomeans:
            yield self._estimate("geomean", mean, {"index": mean.index})

    def _estimate(self, measurement: str, estimate: Estimate, tags: dict[str, str], **more: Field) -> str:
        tags = self._tags(estimate.host, estimate.config) | {"baseline": estimate.baseline} | tags
        fields = self._fields(
            estimate.host,
            ratio=estimate.ratio,
            low=estimate.low,
            high=estimate.high,
            percent=(estimate.ratio - 1) * 100,
            verdict=estimate.verdict,
            warning="; ".join(estimate.warnings),
            **more,
        )
        return line(measurement, tags, fields, self._start)

    def _sweep(self) -> str:
        fields: dict[str, Field] = {
            "id": self._id,
            "baseline": self._dataset.baseline,
            "simulated": bool(self._guests),
            **dict.fromkeys((*get_args(Outcome), "missing"), 0),
            **(_progress(self._recorded) if self._recorded else {"ok": len(self._boot_starts)}),
        }
        return line("sweep", {"experiment": self._dataset.name}, fields, self._start)


def _progress(sweep: Sweep) -> dict[str, float]:
    planned = sum(len(plan.boots) for plan in sweep.manifest.plan.hosts.values())
    ends = ((boot.started - sweep.manifest.started).total_seconds() + boot.seconds for boot in sweep.boots)
    outcomes = Counter[str](boot.outcome for boot in sweep.boots)
    return {**outcomes, "missing": planned - len(sweep.boots), "seconds": max(ends, default=0)}


def _states(sweep: Sweep) -> Iterator[tuple[str, ObservedState]]:
    yield from ((boot.host, boot.observed) for boot in sweep.boots if boot.observed)
    yield from ((host, record.home) for host, record in sweep.hosts.items() if record.home)


def _cpus(sweep: Sweep) -> dict[str, str]:
    """One name for each host, and that of its survey if it has one: a failed boot then gets it too."""
    return {host: state.cpu.name for host, state in _states(sweep) if state.cpu.name}


def _guests(dataset: Dataset) -> set[str]:
    seen = {host for sweep in dataset.sweeps for host, state in _states(sweep) if state.simulated}
    return seen | set(dataset.samples.filter("simulated")["host"].unique())
