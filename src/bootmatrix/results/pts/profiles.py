"""Versions of a test profile. Of X.Y.Z, a change in X or Y makes the results incomparable."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from bootmatrix.results.dataset import Dataset, Profile


def release_of(identifier: str) -> str:
    """What comparable results share, such as `pts/fio-2.1`. It is empty if there is no version."""
    return match[1] if (match := re.fullmatch(r"(.+-\d+\.\d+)\.\d+", identifier)) else ""


def versioned_name(profile: Profile) -> str:
    return f"{profile.test} [{release_of(profile.identifier)}]"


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
