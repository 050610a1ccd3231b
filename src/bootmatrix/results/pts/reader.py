"""A composite.xml as a dataset. Nothing in it identifies a boot, so each system is a config with one."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, as_samples, name_of
from bootmatrix.results.remarks import read_exclusions
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.readers.phoronix import (
    BETTER,
    PassedOver,
    Profile,
    bar_graphs,
    json_details,
    named_results,
    parse_document,
    release_of,
    text_at,
    values_by_system,
    versioned_name,
)

CLIENT = "bootmatrix"

_PROCESSOR = re.compile(r"Processor: ([^,]+?)(?: @| \(|,|$)")
_GUEST = re.compile(
    r"(System Layer|Motherboard): [^,]{0,80}?\b(virtual|vmware|kvm|qemu|xen|hyper-v|wsl|amazon|wine)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _System:
    host: str
    config: str
    simulated: bool = False


def read_pts(path: Path, data: bytes) -> Dataset:
    root, notes = parse_document(path, data), PassedOver()
    name = text_at(root, "Generated/Title") or name_of(path)
    ours = text_at(root, "Generated/TestClient").startswith(CLIENT)
    host = _host(root, name)
    systems = _systems(root, host, ours)
    rows: list[tuple[tuple[object, ...], list[float]]] = []
    primaries: dict[str, str] = {}
    profiles: dict[str, Profile] = {}
    for result, workload, metric, profile in named_results(bar_graphs(root, notes), ours):
        if release_of(profile.identifier):
            profiles[workload] = profile
        about = (workload, metric, text_at(result, "Scale"), BETTER[text_at(result, "Proportion")])
        for identifier, values in values_by_system(path, result, notes).items():
            system = systems.setdefault(identifier, _System(host, identifier))
            primary = primaries.setdefault(workload, metric) == metric
            rows.append(((system.host, system.config, identifier, system.simulated, *about, primary), values))
    if not rows:
        raise InputError(" ".join([f"{path}: has no result that can be compared.", *notes.warnings()]))
    samples = _samples(rows, name, _time(text_at(root, "Generated/LastModified")))
    measured = set(samples["group"])
    for identifier in (identifier for identifier in systems if identifier not in measured):
        notes.add("passed over systems without results", identifier)
    configs = list(dict.fromkeys(system.config for key, system in systems.items() if key in measured))
    exclusions = read_exclusions(text_at(root, "Generated/Notes")) if ours else []
    warnings = [*notes.warnings(), *map(str, exclusions)]
    return Dataset(
        name, samples, configs, configs[0], warnings=warnings, profiles=profiles, exclusions=exclusions
    )


def _samples(
    rows: list[tuple[tuple[object, ...], list[float]]], name: str, time: datetime | None
) -> pl.DataFrame:
    columns = ("host", "config", "group", "simulated", "workload", "metric", "unit", "better", "primary")
    stretches = pl.DataFrame([labels for labels, _ in rows], columns, orient="row").with_columns(
        sweep=pl.lit(name),
        time=pl.lit(time, SAMPLE_SCHEMA["time"]),
        round=1,
        length=pl.Series([len(values) for _, values in rows]),
    )
    return as_samples(stretches, pl.Series([value for _, values in rows for value in values]))


def _systems(root: Element, host: str, ours: bool) -> dict[str, _System]:
    systems = {}
    for element in root.iterfind("System"):
        identifier, details = text_at(element, "Identifier"), json_details(element) if ours else {}
        systems[identifier] = _System(
            host=str(details.get("host") or host),
            config=str(details.get("config") or identifier),
            simulated=bool(_GUEST.search(f"{text_at(element, 'Hardware')}, {text_at(element, 'Software')}")),
        )
    return systems


def _host(root: Element, name: str) -> str:
    """Returns the processor if all systems share one, so that two files from a machine can be compared."""
    matches = [_PROCESSOR.match(text_at(system, "Hardware")) for system in root.iterfind("System")]
    processors = {match[1] if match else name for match in matches}
    return processors.pop() if len(processors) == 1 else name


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    except ValueError:
        return None


def kept_apart(dataset: Dataset) -> list[str]:
    """Returns the workloads that are one of several versions of a test, of which a warning has told."""
    return [name for name, profile in dataset.profiles.items() if name != profile.test]


def keep_versions_apart(sweeps: list[Dataset]) -> list[Dataset]:
    """Gives a test a workload for each of its versions X.Y in the sources, as those are incomparable."""
    identifiers: dict[str, set[str]] = defaultdict(set)
    for profile in (profile for sweep in sweeps for profile in sweep.profiles.values()):
        identifiers[profile.test].add(profile.identifier)
    unlike = {test: found for test, found in identifiers.items() if len(set(map(release_of, found))) > 1}
    if not unlike:
        return sweeps
    *earlier, last = (_renamed(sweep, set(unlike)) for sweep in sweeps)
    notes = [
        f"{test} ran as {' and as '.join(sorted(found))}, whose results are not comparable and are kept "
        "apart. Run one version of the profile on all systems"
        for test, found in unlike.items()
    ]
    return [*earlier, replace(last, warnings=[*notes, *last.warnings])]


def _renamed(sweep: Dataset, tests: set[str]) -> Dataset:
    names = {name: versioned_name(each) for name, each in sweep.profiles.items() if each.test in tests}
    return replace(
        sweep,
        samples=sweep.samples.with_columns(pl.col("workload").replace(names)),
        profiles={names.get(name, name): each for name, each in sweep.profiles.items()},
    )
