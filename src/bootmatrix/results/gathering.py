"""Finding the folders that hold slices of one sweep, within a source and across sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.slices import Slice
from bootmatrix.util.errors import InputError


@dataclass(frozen=True)
class Stored:
    """One sweep, in all the folders that hold a part of it."""

    folders: list[SweepFolder]
    key: tuple[str, str] | None
    """Its experiment and id, if it can have slices elsewhere."""
    error: InputError | None = None
    """Why its manifest cannot be read."""

    @property
    def has_boots(self) -> bool:
        return any(folder.has_boots for folder in self.folders)


def sweeps_among(folders: Sequence[SweepFolder]) -> list[Stored]:
    """In the order of their first folders."""
    found: dict[object, Stored] = {}
    for folder in folders:
        try:
            manifest = folder.read_first_manifest()
        except InputError as error:
            found[folder] = Stored([folder], None, error)
            continue
        key = (manifest.name, manifest.sweep) if manifest.slice else None
        found.setdefault(key or folder, Stored([], key)).folders.append(folder)
    return list(found.values())


def gathered(sources: Sequence[Sequence[Stored]]) -> list[list[Stored]]:
    """A sweep that has slices in several sources goes to the first of them."""
    first: dict[tuple[str, str], Stored] = {}
    kept: list[list[Stored]] = [[] for _ in sources]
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
    """Of a slice that was copied, the copy that had come furthest."""
    found: dict[str, Slice] = {}
    for one in (one for folder in folders for one in folder.read_slices()):
        other = found.setdefault(one.manifest.slice, one)
        if other is not one and _recorded_bytes(one) > _recorded_bytes(other):
            found[one.manifest.slice] = one
    return list(found.values())


def _recorded_bytes(one: Slice) -> int:
    journals = map(SweepFolder(one.folder).journal_file, one.manifest.plan.hosts)
    return sum(file.stat().st_size for file in journals if file.exists())
