"""A sweep's folder as a dataset. The sweep may still be running."""

from collections.abc import Collection, Iterator
from datetime import UTC

import polars as pl

from bootmatrix.axes.config import Share
from bootmatrix.results import MANIFEST
from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, Sweep, as_samples
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.gaps import control_gaps, host_gaps
from bootmatrix.results.gathering import distinct_slices
from bootmatrix.results.records import BootRecord, Manifest
from bootmatrix.results.slices import merged
from bootmatrix.util.errors import InputError


def read_sweep(*folders: SweepFolder, only: Collection[str] = ()) -> Dataset:
    """Several folders hold slices of one sweep. `only` names the slices whose hosts are wanted."""
    slices = distinct_slices(folders)
    manifest = merged(slices)
    wanted = [each for each in slices if not only or each.manifest.slice in only]
    by_host = {host: each for each in wanted for host in each.manifest.plan.hosts}
    plans = {host: plan for host, plan in manifest.plan.hosts.items() if host in by_host}
    manifest = manifest.model_copy(update={"plan": manifest.plan.model_copy(update={"hosts": plans})})
    sweep = Sweep(folders[0], manifest, {}, [], shares=_shares(folders[0], manifest), slices=by_host)
    warnings = []
    for host, plan in plans.items():
        folder = SweepFolder(by_host[host].folder)
        sweep.hosts[host] = folder.read_host(host)
        journal = folder.read_journal(host)
        boots = _latest_attempts(journal.boots)
        sweep.boots.extend(boots)
        warnings += [
            f"{host}: line {line} of {folder.journal_file(host)} is damaged or unfinished, and was left out"
            for line in journal.damaged_lines
        ]
        warnings += host_gaps(plan, sweep.hosts[host], boots) + control_gaps(plan, boots)
        warnings += [f"{host}: {text}" for text in [sweep.hosts[host].shortfall] if text]
    samples = _samples(sweep)
    warnings += [
        f"{host}: {workload} {metric}: {count} values are not finite numbers, and were left out"
        for host, workload, metric, count in samples.filter(~pl.col("value").is_finite())
        .group_by("host", "workload", "metric", maintain_order=True)
        .len()
        .iter_rows()
    ]
    return Dataset(
        name=manifest.name,
        samples=samples.filter(pl.col("value").is_finite()),
        configs=manifest.configs,
        baseline=manifest.baseline,
        indices=_in_order_of_samples(manifest.indices, samples),
        warnings=warnings,
        sweeps=[sweep],
    )


def read_host_samples(folder: SweepFolder, host: str) -> pl.DataFrame:
    boots = _latest_attempts(folder.read_journal(host).boots)
    return _samples(Sweep(folder, folder.manifest_of(host), {}, boots)).filter(pl.col("value").is_finite())


def _shares(folder: SweepFolder, manifest: Manifest) -> dict[str, Share]:
    try:
        stored = {
            name: config.get("share") for name, config in manifest.experiment.get("configs", {}).items()
        }
        return {name: Share.model_validate(share) for name, share in stored.items() if share}
    except (ValueError, AttributeError) as error:
        raise InputError(
            f"{folder.path / MANIFEST}: its experiment's configs are damaged. Restore it from a copy."
        ) from error


def _latest_attempts(boots: list[BootRecord]) -> list[BootRecord]:
    """A boot that was recorded twice counts once, as its last record."""
    return list({boot.number: boot for boot in boots}.values())


def _samples(sweep: Sweep) -> pl.DataFrame:
    constants = {
        "sweep": pl.lit(sweep.manifest.sweep),
        "time": pl.lit(sweep.manifest.started.astimezone(UTC), SAMPLE_SCHEMA["time"]),
    }
    schema = {name: kind for name, kind in SAMPLE_SCHEMA.items() if name not in (*constants, "run", "value")}
    rows = [row for boot in sweep.boots if boot.outcome == "ok" for row in _boot_rows(sweep, boot)]
    stretches = pl.DataFrame([labels for labels, _ in rows], schema, orient="row")
    lengths = pl.Series([len(values) for _, values in rows], dtype=pl.Int64)
    values = pl.Series([value for _, values in rows for value in values], dtype=pl.Float64)
    return as_samples(stretches.with_columns(length=lengths, **constants), values)


def _boot_rows(sweep: Sweep, boot: BootRecord) -> Iterator[tuple[tuple[object, ...], list[float]]]:
    simulated = boot.observed is not None and boot.observed.simulated
    slow_change = sweep.manifest.plan.hosts[boot.host].groups.get(boot.config)
    group = f"{sweep.manifest.sweep}, {slow_change}" if slow_change else sweep.manifest.sweep
    for workload, record in boot.workloads.items():
        if record.outcome != "ok":
            continue
        metrics = sweep.manifest.metrics.get(workload, {})
        # A sweep that an earlier release began has costs only from the boots after its resume.
        costs = {name: values for name, values in record.costs.items() if name in metrics}
        for metric, values in (record.samples | costs).items():
            about = metrics.get(metric)
            if about is None:
                folder = SweepFolder(sweep.slices[boot.host].folder) if sweep.slices else sweep.folder
                raise InputError(
                    f"{folder.journal_file(boot.host)}: has samples of {workload} {metric}, which the "
                    "manifest does not describe. Check that both files are from the same sweep."
                )
            described = (about.unit, about.better, about.primary, group, simulated)
            yield (boot.host, boot.config, boot.round, workload, metric, *described), values


def _in_order_of_samples(indices: dict[str, list[str]], samples: pl.DataFrame) -> dict[str, list[str]]:
    """The only order that a sample table can keep, so that an export reads back alike."""
    places = {workload: at for at, workload in enumerate(samples["workload"].unique(maintain_order=True))}

    def place(workload: str) -> int:
        return places.get(workload, len(places))

    names = sorted(indices, key=lambda name: min(map(place, indices[name]), default=len(places)))
    return {name: sorted(indices[name], key=place) for name in names}
