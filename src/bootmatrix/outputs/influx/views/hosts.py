"""`host`: how one host fared in one sweep."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args
from zlib import crc32

import polars as pl

from bootmatrix.analysis.failures import NO_WORK
from bootmatrix.analysis.model import Analysis
from bootmatrix.axes.interface import Outcome
from bootmatrix.outputs.influx.lines import Field
from bootmatrix.outputs.influx.views.point import ViewPoint
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord, HostRecord


def hosts(dataset: Dataset, analysis: Analysis) -> Iterator[ViewPoint]:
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
        yield ViewPoint("host", {"host": host.name}, fields)


def _failed_workloads(dataset: Dataset, analysis: Analysis) -> dict[str, dict[tuple[str, str], str]]:
    """By host, each config and workload that crashed or did no work, with any cause that no boot records.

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
    versions = {"kernel": state.kernel, "microcode": " ".join(state.microcode), "bios": state.bios}
    known = {name: text for name, text in versions.items() if text}
    return {**known, **{f"{name}_checksum": crc32(text.encode()) for name, text in known.items()}}
