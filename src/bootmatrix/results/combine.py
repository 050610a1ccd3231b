"""Several sweeps as one dataset. Each counts once, and their boots are never paired or pooled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from bootmatrix.results.dataset import Dataset, Sweep, name_of
from bootmatrix.util.errors import InputError


def combine(parts: list[Dataset], rename: bool) -> Dataset:
    if len(parts) == 1:
        return parts[0]
    parts = _with_distinct_groups(parts)
    warnings = all_warnings(parts)
    if rename:
        # This loads the models of the records, which a single sample table does without.
        from bootmatrix.results.differences import unlike_sweeps

        parts, notes = _with_distinct_configs(parts)
        warnings += [*notes, *_unlike_workloads(parts), *_unlike_configs(parts)]
        warnings += unlike_sweeps(sweep for part in parts for sweep in part.sweeps)
    samples = pl.concat(part.samples for part in parts)
    _refuse_unlike_metrics(samples)
    indices: dict[str, list[str]] = {}
    for part in parts:
        for name, workloads in part.indices.items():
            indices[name] = list(dict.fromkeys([*indices.get(name, []), *workloads]))
    return Dataset(
        name=" + ".join(dict.fromkeys(part.name for part in parts)),
        samples=_with_one_primary_metric(samples),
        configs=list(dict.fromkeys(config for part in parts for config in part.configs)),
        baseline=parts[0].baseline,
        indices=indices,
        warnings=warnings,
        sweeps=[sweep for part in parts for sweep in part.sweeps],
        profiles={name: each for part in parts for name, each in part.profiles.items()},
        exclusions=[one for part in parts for one in part.exclusions],
        notes=[note for part in parts for note in part.notes],
        description="\n".join(dict.fromkeys(part.description for part in parts if part.description)),
    )


def all_warnings(parts: list[Dataset]) -> list[str]:
    """Where there are several sweeps, each warning starts with the id of its own."""
    return [f"{part.sweep_id}: " * (len(parts) > 1) + warning for part in parts for warning in part.warnings]


def _with_distinct_groups(parts: list[Dataset]) -> list[Dataset]:
    counts = Counter(group for part in parts for group in part.samples["group"].unique())
    if max(counts.values(), default=1) == 1:
        return parts
    qualified = pl.format("{}/{}", "sweep", "group").alias("group")
    return [replace(part, samples=part.samples.with_columns(qualified)) for part in parts]


def _with_distinct_configs(parts: list[Dataset]) -> tuple[list[Dataset], list[str]]:
    """The first source keeps its names, so that its baseline stays the baseline on every host."""
    earlier: set[tuple[str, str]] = set()
    taken = {config for part in parts for config in part.configs}
    distinct, notes = [], []
    for part in parts:
        pairs = set(part.samples.select("host", "config").unique().iter_rows())
        pairs |= {(boot.host, boot.config) for sweep in part.sweeps for boot in sweep.boots}
        names = {
            (host, config): unused_name(f"{config}@{part.sweep_id}", taken)
            for host, config in pairs & earlier
        }
        earlier |= pairs
        distinct.append(renamed(part, names) if names else part)
        if names:
            listed = ", ".join(config for config in distinct[-1].configs if config in names.values())
            notes.append(
                f"{part.sweep_id} repeats configs of an earlier source, so its own are called {listed}"
            )
    return distinct, notes


def renamed(part: Dataset, names: dict[tuple[str, str], str]) -> Dataset:
    mapping = pl.DataFrame(
        [(*key, name) for key, name in names.items()], ["host", "config", "name"], orient="row"
    )
    samples = part.samples.join(mapping, on=["host", "config"], how="left", maintain_order="left")
    longer = {config: name for (_, config), name in names.items()}
    return replace(
        part,
        samples=samples.with_columns(config=pl.coalesce("name", "config")).drop("name"),
        configs=[*part.configs, *(longer[config] for config in part.configs if config in longer)],
        sweeps=[_with_renamed_boots(sweep, names) for sweep in part.sweeps],
    )


def _with_renamed_boots(sweep: Sweep, names: dict[tuple[str, str], str]) -> Sweep:
    boots = [
        boot.model_copy(update={"config": names.get((boot.host, boot.config), boot.config)})
        for boot in sweep.boots
    ]
    return replace(sweep, boots=boots, renamed=names)


def _unlike_workloads(parts: list[Dataset]) -> Iterator[str]:
    seen: dict[tuple[str, str], tuple[str, object]] = {}
    for manifest in (sweep.manifest for part in parts for sweep in part.sweeps):
        for host, plan in manifest.plan.hosts.items():
            for workload in plan.workloads:
                first, options = seen.setdefault((host, workload.name), (manifest.sweep, workload.options))
                if options != workload.options:
                    yield (
                        f"{host}: {workload.name} ran with other options in {manifest.sweep} than in "
                        f"{first}, so a difference between the two may be due to that"
                    )


def _unlike_configs(parts: list[Dataset]) -> list[str]:
    """Warns of a name that means two things on two hosts, which a comparison would show side by side."""
    seen: dict[tuple[str, bool], tuple[str, str]] = {}
    warnings = {}
    for sweep in (sweep for part in parts for sweep in part.sweeps):
        for boot in sweep.boots:
            on_linux = bool(boot.requested.full_cmdline)
            first, meaning = seen.setdefault(
                (boot.config, on_linux), (sweep.manifest.sweep, boot.requested.text)
            )
            if first != sweep.manifest.sweep and meaning != boot.requested.text:
                warnings[boot.config] = (
                    f"{boot.config} means {meaning!r} in {first}, "
                    f"but {boot.requested.text!r} in {sweep.manifest.sweep}"
                )
    return list(warnings.values())


def _refuse_unlike_metrics(samples: pl.DataFrame) -> None:
    kinds = samples.select("workload", "metric", "unit", "better", "sweep").unique(maintain_order=True)
    seen: dict[tuple[str, str], tuple[str, str, str]] = {}
    for workload, metric, unit, better, sweep in kinds.iter_rows():
        first_unit, first_better, first = seen.setdefault((workload, metric), (unit, better, sweep))
        if (unit, better) != (first_unit, first_better):
            raise InputError(
                f"{workload!r} {metric!r} has the unit {first_unit!r} and is better {first_better} in "
                f"{first}, but has the unit {unit!r} and is better {better} in {sweep}. "
                "Make the sources agree, or read them one at a time."
            )


def _with_one_primary_metric(samples: pl.DataFrame) -> pl.DataFrame:
    """Where sources disagree, the first one that has the workload decides."""
    chosen = pl.col("metric").filter("primary").first().over("workload")
    return samples.with_columns(primary=pl.col("metric").eq_missing(chosen))


_SAMPLE = ["host", "config", "round", "run", "workload", "metric", "value"]

Found = tuple[Path, Dataset]


def without_repeats(sources: list[list[Found]]) -> list[Found]:
    """Keeps the fullest copy of each sweep. `sources` has the sweeps of each source."""
    kept: list[Found] = []
    marks: list[tuple[int, str, datetime | None]] = []
    for source, found in enumerate(sources):
        for candidate in found:
            name, time = candidate[1].sweep_id, candidate[1].time
            # Comparing samples is slow, and a history has thousands of pairs that the marks tell apart.
            suspects = (
                at
                for at, (other_source, other_name, other_time) in enumerate(marks)
                if (source != other_source or name == other_name)
                and (time == other_time or not time or not other_time)
            )
            twin = next((at for at in suspects if _are_one(kept[at][1], candidate[1])), None)
            if twin is None:
                kept.append(candidate)
                marks.append((source, name, time))
                continue
            (path, fuller), (other_path, _) = sorted([kept[twin], candidate], key=_fullness, reverse=True)
            note = f"{other_path} repeats samples of {path}: they count once"
            kept[twin] = path, replace(fuller, warnings=[*fuller.warnings, note])
    return kept


def _fullness(found: Found) -> tuple[int, int, int]:
    """A copy from before an exclusion has more samples, and must not bring them back."""
    entries = sum(len(sweep.curation.entries) for sweep in found[1].sweeps) or len(found[1].exclusions)
    return entries, found[1].samples.height, len(found[1].sweeps)


def _are_one(first: Dataset, second: Dataset) -> bool:
    """Recognises the same source twice, and a sweep and its export, even one made while it ran."""
    smaller, larger = sorted([first, second], key=lambda dataset: dataset.samples.height)
    if smaller.samples.is_empty():
        return smaller.sweep_id == larger.sweep_id
    if (first.exclusions or second.exclusions) and first.sweep_id == second.sweep_id:
        # Each may have boots that the other lacks.
        return not smaller.samples.select(_SAMPLE).join(larger.samples, on=_SAMPLE, how="semi").is_empty()
    return smaller.samples.select(_SAMPLE).join(larger.samples, on=_SAMPLE, how="anti").is_empty()


def with_distinct_ids(found: list[Found]) -> list[Dataset]:
    """Two tables that are both called results.csv are told apart by their folders, or else by a number."""
    counts = Counter(sweep.sweep_id for _, sweep in found)
    taken = {name for name, count in counts.items() if count == 1}
    sweeps = []
    for path, sweep in found:
        if counts[sweep.sweep_id] > 1:
            place = sweep.name if sweep.sweeps else name_of(path.absolute().parent)
            name = unused_name(f"{place}/{sweep.sweep_id}", taken)
            taken.add(name)
            sweep = with_id(sweep, name)
        sweeps.append(sweep)
    return sweeps


def with_id(dataset: Dataset, name: str) -> Dataset:
    old = dataset.sweep_id
    groups = dataset.samples["group"].unique()
    renamed = {each: name + each.removeprefix(old) for each in groups if f"{each}, ".startswith(f"{old}, ")}
    return replace(
        dataset,
        samples=dataset.samples.with_columns(pl.col("group").replace(renamed), sweep=pl.lit(name)),
        sweeps=[
            replace(sweep, manifest=sweep.manifest.model_copy(update={"sweep": name}))
            for sweep in dataset.sweeps
        ],
    )


def unused_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name}#{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)
