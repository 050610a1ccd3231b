"""Reading the sweeps of folders. One that cannot be read is named, and keeps no other from being read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bootmatrix.results.dataset import Dataset
from bootmatrix.results.folder import find_sweeps, require_match
from bootmatrix.results.gathering import Stored, gathered, sweeps_among
from bootmatrix.results.sweep_reader import read_sweep
from bootmatrix.util.errors import InputError


def read_folders(paths: Sequence[Path], every_sweep: bool) -> dict[int, list[Dataset]]:
    """The sweeps of the sources that hold sweeps' folders, by the source's place in `paths`."""
    listed = {at: sweeps_among(find_sweeps(path)) for at, path in enumerate(paths) if path.is_dir()}
    found = {at: sweeps for at, sweeps in listed.items() if sweeps}
    return _every_sweep(found) if every_sweep else _newest_sweeps(found, paths)


def _every_sweep(found: Mapping[int, list[Stored]]) -> dict[int, list[Dataset]]:
    read: dict[int, list[Dataset]] = {at: [] for at in found}
    errors: list[tuple[Stored, InputError]] = []
    for at, sweeps in zip(found, gathered(list(found.values())), strict=True):
        for stored in sweeps:
            try:
                read[at].append(_read(stored))
            except InputError as error:
                errors.append((stored, error))
    if errors:
        last = next((sweeps for sweeps in reversed(read.values()) if sweeps), None)
        if last is None:
            raise _all_of(errors)
        notes = [_left_out(*each) for each in errors]
        last[-1] = _with_notes(last[-1], notes, unreadable=notes)
    return read


def _newest_sweeps(found: Mapping[int, list[Stored]], paths: Sequence[Path]) -> dict[int, list[Dataset]]:
    sliced = [each for sweeps in found.values() for each in sweeps if each.key]
    with_boots = {each.key for each in sliced if each.has_boots}
    newest = {at: _newest(paths[at], sweeps, with_boots) for at, sweeps in found.items()}
    read: dict[int, list[Dataset]] = {at: [] for at in found}
    for at, taken in zip(newest, gathered([[stored] for stored, *_ in newest.values()]), strict=True):
        stored, dataset, notes, unreadable = newest[at]
        # Slices in later sources have joined the first source that has the sweep.
        read[at] = [
            _with_notes(dataset if whole == stored else _read(whole), notes, unreadable) for whole in taken
        ]
    return read


def _newest(
    path: Path, sweeps: Sequence[Stored], with_boots: set[tuple[str, str] | None]
) -> tuple[Stored, Dataset, list[str], list[str]]:
    """The newest that has boots and can be read, with all notes, and those on newer ones that cannot."""
    errors: list[tuple[Stored, InputError]] = []
    empty: list[tuple[Stored, Dataset]] = []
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


def _read(stored: Stored) -> Dataset:
    dataset = read_sweep(*stored.folders)
    [sweep] = dataset.sweeps
    require_match(sweep.folder, sweep.manifest, sweep.boots)
    return dataset


def _left_out(stored: Stored, error: InputError, is_newer: bool = False) -> str:
    return f"the {'newer ' * is_newer}sweep {stored.folders[0].path.absolute().name} was left out: {error}"


def _all_of(errors: Sequence[tuple[Stored, InputError]]) -> InputError:
    return InputError("\n".join(str(error) for _, error in errors))


def _with_notes(dataset: Dataset, notes: list[str], unreadable: list[str]) -> Dataset:
    sweeps = [replace(sweep, unreadable=unreadable) for sweep in dataset.sweeps]
    return replace(dataset, warnings=[*notes, *dataset.warnings], sweeps=sweeps)
