"""Loading whatever the user names as a source."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bootmatrix.errors import InputError
from bootmatrix.results import MANIFEST
from bootmatrix.results.combine import combine
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.distinct import Found, with_distinct_ids, without_repeats
from bootmatrix.results.pts import document
from bootmatrix.results.pts.reader import read_pts
from bootmatrix.results.table import reader as table
from bootmatrix.textfile import read_bytes

PTS_FILE = "composite.xml"

_XML_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\s]*<(\?xml|!--|!DOCTYPE|PhoronixTestSuite)")


def load_sources(paths: Sequence[Path], every_sweep: bool = False) -> Dataset:
    """All sources as one dataset.

    Of a history, only the newest sweep is taken, and a config that an earlier source already has on a
    host is renamed. With `every_sweep`, all are taken and keep their names: `sweep` tells them apart.
    """
    return combine(load_sweeps(paths, every_sweep), rename=not every_sweep)


def load_sweeps(paths: Sequence[Path], every_sweep: bool = True) -> list[Dataset]:
    """One dataset for each sweep, with its own baseline and indices, and an id that no other has."""
    return with_distinct_ids(locate_sweeps(paths, every_sweep))


def locate_sweeps(paths: Sequence[Path], every_sweep: bool = True) -> list[Found]:
    """Each sweep once, under the id that its source gives it, with that source."""
    if not paths:
        raise InputError("No source was given. Name a sweep's folder, a sample table or a composite.xml.")
    return without_repeats([[(path, sweep) for sweep in _read(path, every_sweep)] for path in paths])


def is_pts_folder(path: Path) -> bool:
    return (path / PTS_FILE).is_file()


def _read(path: Path, every_sweep: bool) -> list[Dataset]:
    if path.name == MANIFEST and path.is_file():
        path = path.parent
    if path.is_dir():
        return _read_folder(path, every_sweep)
    sweeps = _read_file(path)
    newest = [sweep for sweep in sweeps if sweep.time == sweeps[-1].time]
    if every_sweep or len(newest) == len(sweeps) or sweeps[0].time is None:
        return sweeps
    return [_as_newest(sweep, len(sweeps), path) for sweep in newest]


def _read_folder(path: Path, every_sweep: bool) -> list[Dataset]:
    # Building the models of the records takes longer than reading most tables.
    from bootmatrix.results.folder import find_sweeps
    from bootmatrix.results.sweep_reader import read_sweep

    folders = find_sweeps(path)
    if len(folders) > 1 and not every_sweep:
        return [_as_newest(read_sweep(folders[-1]), len(folders), path)]
    if folders:
        return [read_sweep(folder) for folder in folders]
    if is_pts_folder(path):
        return _read_file(path / PTS_FILE)
    raise InputError(
        f"{path}: holds no sweep and no {PTS_FILE}. "
        "Name a sweep's folder, a folder of sweeps, a sample table or a Phoronix Test Suite result."
    )


def _read_file(path: Path) -> list[Dataset]:
    is_named_xml = path.suffix.lower() == ".xml"
    data = read_bytes(path, document.LIMIT_MIB if is_named_xml else table.LIMIT_MIB)
    # Without its zero bytes, the start of a UTF-16 file reads as ASCII.
    if is_named_xml or _XML_START.match(data[:400].replace(b"\0", b"")):
        return [read_pts(path, data)]
    return table.read_table(path, data)


def _as_newest(sweep: Dataset, count: int, path: Path) -> Dataset:
    note = f"{path} holds {count} sweeps: this is the newest, {sweep.sweep_id}"
    return replace(sweep, warnings=[note, *sweep.warnings])
