"""Sweeps' folders as datasets. A sweep may still be running, and a damaged one hides no other."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cache
from pathlib import Path

import polars as pl

from bootmatrix.axes.config import Share
from bootmatrix.axes.interface import Outcome
from bootmatrix.results import MANIFEST
from bootmatrix.results.curation import read_curation
from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, Sweep, as_samples
from bootmatrix.results.folder import SweepFolder, find_sweeps, require_match
from bootmatrix.results.gaps import control_gaps, host_gaps, repaired_gaps, workload_problems
from bootmatrix.results.records import BootRecord, HostRecord, Manifest, described_metrics
from bootmatrix.results.slices import Slice, merged
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.record import WorkloadRecord


@dataclass(frozen=True)
class StoredSweep:
    """One sweep, in all the folders that hold a part of it."""

    folders: list[SweepFolder]
    key: tuple[str, str] | None
    """The sweep's experiment and id, if it can have slices elsewhere."""
    error: InputError | None = None
    """Why the sweep's manifest cannot be read."""

    @property
    def has_boots(self) -> bool:
        return any(folder.has_boots for folder in self.folders)


def sweeps_among(folders: Sequence[SweepFolder]) -> list[StoredSweep]:
    """Groups the folders that hold slices of one sweep, in the order of each sweep's first folder."""
    found: dict[object, StoredSweep] = {}
    for folder in folders:
        try:
            manifest = folder.read_first_manifest()
        except InputError as error:
            found[folder] = StoredSweep([folder], None, error)
            continue
        key = (manifest.name, manifest.sweep) if manifest.slice else None
        found.setdefault(key or folder, StoredSweep([], key)).folders.append(folder)
    return list(found.values())


def joined_across_sources(sources: Sequence[Sequence[StoredSweep]]) -> list[list[StoredSweep]]:
    """A sweep that has slices in several sources goes to the first of them."""
    first: dict[tuple[str, str], StoredSweep] = {}
    kept: list[list[StoredSweep]] = [[] for _ in sources]
    for source, sweeps in zip(kept, sources, strict=True):
        for sweep in sweeps:
            if sweep.key in first:
                first[sweep.key].folders.extend(sweep.folders)
                continue
            source.append(replace(sweep, folders=list(sweep.folders)))
            if sweep.key:
                first[sweep.key] = source[-1]
    return kept


def distinct_slices(folders: Sequence[SweepFolder]) -> list[Slice]:
    """Returns each slice once. Of one that was copied, the copy that had come furthest is taken."""
    found: dict[str, Slice] = {}
    for one in (one for folder in folders for one in folder.read_slices()):
        other = found.setdefault(one.manifest.slice, one)
        if other is not one and _recorded_bytes(one) > _recorded_bytes(other):
            found[one.manifest.slice] = one
    return list(found.values())


def _recorded_bytes(one: Slice) -> int:
    journals = map(SweepFolder(one.folder).journal_file, one.manifest.plan.hosts)
    return sum(file.stat().st_size for file in journals if file.exists())


def read_sweep(*folders: SweepFolder, only: Collection[str] = ()) -> Dataset:
    """Several folders hold slices of one sweep. `only` names the slices whose hosts are wanted."""
    slices = distinct_slices(folders)
    manifest = merged(slices)
    wanted = [each for each in slices if not only or each.manifest.slice in only]
    by_host = {host: each for each in wanted for host in each.manifest.plan.hosts}
    plans = {host: plan for host, plan in manifest.plan.hosts.items() if host in by_host}
    manifest = manifest.model_copy(update={"plan": manifest.plan.model_copy(update={"hosts": plans})})
    curation = read_curation(*folders)
    sweep = Sweep(
        folders[0], manifest, {}, [], _shares(folders[0], manifest), slices=by_host, curation=curation
    )
    warnings = list(curation.problems)
    for host, plan in plans.items():
        folder = SweepFolder(by_host[host].folder)
        record, journal = folder.read_host(host), folder.read_journal(host)
        sweep.hosts[host], boots, exclusions = curation.apply(manifest.sweep, record, journal.boots)
        sweep.boots.extend(boots)
        sweep.exclusions.update(exclusions)
        warnings += map(str, exclusions.values())
        warnings += [
            f"{host}: line {line} of {folder.journal_file(host)} is damaged or unfinished, and was left out"
            for line in journal.damaged_lines
        ]
        warnings += (
            host_gaps(plan, sweep.hosts[host], boots) + control_gaps(plan, boots) + workload_problems(boots)
        )
        warnings += repaired_gaps(plan, sweep.hosts[host], boots)
        warnings += [f"{host}: {text}" for text in [sweep.hosts[host].shortfall] if text]
    manifest.metrics = described_metrics(manifest, sweep.boots)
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
        exclusions=list(sweep.exclusions.values()),
        notes=list(curation.notes(manifest.sweep).values()),
        description=curation.description(manifest),
    )


def read_host_samples(folder: SweepFolder, host: str) -> pl.DataFrame:
    curation = read_curation(folder)
    boots = curation.apply("", HostRecord(host=host), folder.read_journal(host).boots).boots
    manifest = folder.manifest_of(host)
    manifest = manifest.model_copy(update={"metrics": described_metrics(manifest, boots)})
    samples = _samples(Sweep(folder, manifest, {}, boots, curation=curation))
    return samples.filter(pl.col("value").is_finite())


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
    group = sweep.group_of(boot)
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
    """Sorts the indices in the only order that a table can keep, so that an export reads back alike."""
    places = {workload: at for at, workload in enumerate(samples["workload"].unique(maintain_order=True))}

    def place(workload: str) -> int:
        return places.get(workload, len(places))

    names = sorted(indices, key=lambda name: min(map(place, indices[name]), default=len(places)))
    return {name: sorted(indices[name], key=place) for name in names}


def read_folders(paths: Sequence[Path], every_sweep: bool, lean: bool) -> dict[int, list[Dataset]]:
    """Returns the sweeps of the sources that hold sweeps' folders, by the source's place in `paths`."""
    listed = {at: sweeps_among(find_sweeps(path)) for at, path in enumerate(paths) if path.is_dir()}
    found = {at: sweeps for at, sweeps in listed.items() if sweeps}
    return _every_sweep(found, lean) if every_sweep else _newest_sweeps(found, paths)


def _every_sweep(found: Mapping[int, list[StoredSweep]], lean: bool) -> dict[int, list[Dataset]]:
    read: dict[int, list[Dataset]] = {at: [] for at in found}
    errors: list[tuple[StoredSweep, InputError]] = []
    for at, sweeps in zip(found, joined_across_sources(list(found.values())), strict=True):
        for stored in sweeps:
            try:
                read[at].append(_made_lean(_read(stored)) if lean else _read(stored))
            except InputError as error:
                errors.append((stored, error))
    if errors:
        last = next((sweeps for sweeps in reversed(read.values()) if sweeps), None)
        if last is None:
            raise _all_of(errors)
        notes = [_left_out(*each) for each in errors]
        last[-1] = _with_notes(last[-1], notes, unreadable=notes)
    return read


def _newest_sweeps(found: Mapping[int, list[StoredSweep]], paths: Sequence[Path]) -> dict[int, list[Dataset]]:
    sliced = [each for sweeps in found.values() for each in sweeps if each.key]
    with_boots = {each.key for each in sliced if each.has_boots}
    newest = {at: _newest(paths[at], sweeps, with_boots) for at, sweeps in found.items()}
    read: dict[int, list[Dataset]] = {at: [] for at in found}
    for at, taken in zip(
        newest, joined_across_sources([[stored] for stored, *_ in newest.values()]), strict=True
    ):
        stored, dataset, notes, unreadable = newest[at]
        # Slices in later sources have joined the first source that has the sweep.
        read[at] = [
            _with_notes(dataset if whole == stored else _read(whole), notes, unreadable) for whole in taken
        ]
    return read


def _newest(
    path: Path, sweeps: Sequence[StoredSweep], with_boots: set[tuple[str, str] | None]
) -> tuple[StoredSweep, Dataset, list[str], list[str]]:
    """Returns the newest readable sweep with boots, all notes, and the notes on newer unreadable ones."""
    errors: list[tuple[StoredSweep, InputError]] = []
    empty: list[tuple[StoredSweep, Dataset]] = []
    for stored in reversed(sweeps):
        try:
            dataset = _read(stored)
        except InputError as error:
            errors.append((stored, error))
            continue
        if stored.has_boots or stored.key in with_boots:
            break
        empty.append((stored, dataset))
    else:
        if errors:
            raise _all_of(errors)
        (stored, dataset), empty = empty[0], []
    unreadable = [_left_out(*each, is_newer=True) for each in errors]
    notes = [*unreadable, *(each.folders[0].why_empty() for each, _ in empty)]
    if len(sweeps) > 1:
        which = "the newest" + " that can be compared" * bool(notes)
        notes.insert(0, f"{path} holds {len(sweeps)} sweeps: this is {which}, {dataset.sweep_id}")
    notes += [_left_out(each, each.error) for each in sweeps[: sweeps.index(stored)] if each.error]
    return stored, dataset, notes, unreadable


def _read(stored: StoredSweep) -> Dataset:
    dataset = read_sweep(*stored.folders)
    [sweep] = dataset.sweeps
    require_match(sweep.folder, sweep.manifest, sweep.boots)
    return dataset


def _made_lean(dataset: Dataset) -> Dataset:
    """The workloads' records take most of a history's memory, and repeat the samples."""
    for boot in dataset.sweeps[0].boots:
        boot.workloads = {
            name: _lean(each.outcome, each.tool_version) for name, each in boot.workloads.items()
        }
    return dataset


@cache
def _lean(outcome: Outcome, tool_version: str) -> WorkloadRecord:
    return WorkloadRecord(outcome=outcome, tool_version=tool_version)


def _left_out(stored: StoredSweep, error: InputError, is_newer: bool = False) -> str:
    return f"the {'newer ' * is_newer}sweep {stored.folders[0].path.absolute().name} was left out: {error}"


def _all_of(errors: Sequence[tuple[StoredSweep, InputError]]) -> InputError:
    return InputError("\n".join(str(error) for _, error in errors))


def _with_notes(dataset: Dataset, notes: list[str], unreadable: list[str]) -> Dataset:
    sweeps = [replace(sweep, unreadable=unreadable) for sweep in dataset.sweeps]
    return replace(dataset, warnings=[*notes, *dataset.warnings], sweeps=sweeps)
