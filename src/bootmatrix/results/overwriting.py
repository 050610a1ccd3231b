"""Keeping a command's output file away from results."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder, unordered_sweeps
from bootmatrix.results.sources import files_read, is_pts_folder
from bootmatrix.util.errors import InputError

_RECORD = (MANIFEST, "experiment.yml", "slices", "hosts", "curation")
_RECORD_FILES = (MANIFEST, "experiment.yml", "slices/*", "hosts/*/*", "curation/*")
_RAW_OUTPUT = "hosts/*/output/**/*"


def refuse_overwriting(output: Path, sources: Sequence[Path], option: str) -> None:
    """Raises InputError if `output` is a source under any name, or lies in the record of any sweep."""
    # Unlike Path's methods, those of os.path do not raise for a loop of links or an overlong name.
    target = Path(os.path.realpath(output))
    if _is_in_record(target) or _is_in_record(Path(os.path.abspath(output))):  # noqa: PTH100
        raise InputError(
            f"{output}: belongs to a sweep's record, which holds results. Choose another {option}."
        )
    if os.path.isfile(target):  # noqa: PTH113
        has_hard_links = target.stat().st_nlink > 1
        files = (file for source in sources for file in _files(source, has_hard_links))
        if any(_is_or_holds(file, target) for file in files):
            raise InputError(
                f"{output}: is one of the sources, and holds results that would be lost. "
                f"Choose another {option}."
            )


def _is_or_holds(path: Path, target: Path) -> bool:
    """A host's folder of raw output can be a link to another disk."""
    return target.is_relative_to(path.resolve()) if path.is_dir() else path.exists() and target.samefile(path)


def _is_in_record(path: Path) -> bool:
    """A file that is not there yet counts too, since readers would take it for a part of the record."""
    if path.name == MANIFEST and unordered_sweeps(path.parent):
        return True
    parts = (part for part in (path, *path.parents) if part.name in _RECORD)
    return any(unordered_sweeps(part.parent, depth=0) for part in parts)


def _files(source: Path, with_raw_output: bool) -> Iterator[Path]:
    """A history can have a million files of raw output, so they are listed only on demand."""
    if is_pts_folder(source) or not unordered_sweeps(source):
        yield from files_read(source)
    for sweep in _history(source.parent if source.name == MANIFEST else source):
        for pattern in (*_RECORD_FILES, *[_RAW_OUTPUT] * with_raw_output):
            yield from sweep.path.glob(pattern)


def _history(source: Path) -> list[SweepFolder]:
    """Returns the sweeps in a folder, or a sweep and those beside it."""
    is_sweep = unordered_sweeps(source, depth=0)
    return unordered_sweeps(source.resolve().parent, depth=1) if is_sweep else unordered_sweeps(source)
