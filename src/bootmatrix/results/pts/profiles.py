"""Versions of a test profile. Of X.Y.Z, a change in X or Y makes the results incomparable."""

from collections import defaultdict
from dataclasses import replace

import polars as pl

from bootmatrix.results.dataset import Dataset
from bootmatrix.workloads.readers.phoronix_xml import release_of, versioned_name


def kept_apart(dataset: Dataset) -> list[str]:
    """The workloads that are one of several versions of a test, which a warning has already said."""
    return [name for name, profile in dataset.profiles.items() if name != profile.test]


def keep_versions_apart(sweeps: list[Dataset]) -> list[Dataset]:
    """Gives a test a workload for each version that the sources have, and the last source a warning."""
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
