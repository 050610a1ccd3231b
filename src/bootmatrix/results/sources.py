"""Loading whatever the user names as a source."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bootmatrix.results import MANIFEST
from bootmatrix.results.combine import Found, combine, with_distinct_ids, without_repeats
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.disk import read_disk_exports
from bootmatrix.results.pts.reader import keep_versions_apart, read_pts
from bootmatrix.results.saved import Export, Exports, find_exports, named_configs, tool_of
from bootmatrix.results.suites import read_suites
from bootmatrix.results.table import reader as table
from bootmatrix.results.table import spreadsheets
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import read_bytes
from bootmatrix.workloads.readers import phoronix
from bootmatrix.workloads.readers.formats import FORMATS

PTS_FILE = "composite.xml"

_XML_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\s]*<(\?xml|!--|!DOCTYPE|PhoronixTestSuite)")
_WHAT_TO_NAME = (
    "Name a sweep's folder, a folder of sweeps, a sample table, "
    "or results of the Phoronix Test Suite, CrystalDiskMark, DiskSpd, "
    "Go, pyperf, Google Benchmark or hyperfine."
)


def load_sources(paths: Sequence[Path], every_sweep: bool = False) -> Dataset:
    """Returns all sources as one dataset.

    Of a history, only the newest sweep is taken, and a config that an earlier source already has on a
    host is renamed. With `every_sweep`, all are taken and keep their names: `sweep` tells them apart.
    """
    return combine(load_sweeps(paths, every_sweep), rename=not every_sweep)


def load_sweeps(paths: Sequence[Path], every_sweep: bool = True) -> list[Dataset]:
    """Returns one dataset for each sweep, with its own baseline and indices, and an id that no other has."""
    return with_distinct_ids(locate_sweeps(paths, every_sweep))


def load_history(paths: Sequence[Path]) -> list[Dataset]:
    """Returns every sweep. To fit years in memory, a workload's record keeps only its outcome and version."""
    return with_distinct_ids(locate_sweeps(paths, lean=True))


def locate_sweeps(paths: Sequence[Path], every_sweep: bool = True, lean: bool = False) -> list[Found]:
    """Returns each sweep once, under the id that its source gives it, with that source."""
    if not paths:
        raise InputError(f"No source was given. {_WHAT_TO_NAME}")
    places = [path.parent if path.name == MANIFEST and path.is_file() else path for path in paths]
    recorded = _read_sweeps(places, every_sweep, lean)
    held = (recorded[at] if at in recorded else _read(path, every_sweep) for at, path in enumerate(places))
    sources = _with_exports_as_one(list(zip(paths, held, strict=True)))
    found = without_repeats([[(path, sweep) for sweep in sweeps] for path, sweeps in sources])
    sweeps = keep_versions_apart([sweep for _, sweep in found])
    return [(path, sweep) for (path, _), sweep in zip(found, sweeps, strict=True)]


def is_pts_folder(path: Path) -> bool:
    return (path / PTS_FILE).is_file()


def files_read(source: Path) -> list[Path]:
    """Returns the files of other tools that a source stands for, which no output may replace."""
    if not source.is_dir():
        return [source]
    if is_pts_folder(source):
        return [source / PTS_FILE]

    found = find_exports(source)
    return [export.path for exports in found.configs.values() for export in exports] if found else []


def _with_exports_as_one(
    sources: list[tuple[Path, list[Dataset] | Exports]],
) -> list[tuple[Path, list[Dataset]]]:
    """A benchmark's export is only one config, so all make one sweep, in the place of the first."""
    others = [(path, held) for path, held in sources if not isinstance(held, Exports)]
    if exports := [held for _, held in sources if isinstance(held, Exports)]:
        first = next(at for at, (_, held) in enumerate(sources) if held is exports[0])
        others.insert(first, (sources[first][0], [_read_exports(exports)]))
    return others


def _read_exports(sources: list[Exports]) -> Dataset:
    warnings: list[str] = []
    configs = named_configs(sources, warnings)
    of_harness = {export.tool in FORMATS: export for exports in configs.values() for export in exports}
    if len(of_harness) > 1:
        disk, other = of_harness[False], of_harness[True]
        raise InputError(
            f"{disk.path} is a result of {disk.tool}, and {other.path} of {FORMATS[other.tool].title}. "
            "Keep them in folders of their own, and compare each kind alone."
        )
    return (read_suites if True in of_harness else read_disk_exports)(configs, warnings)


def _read_sweeps(paths: Sequence[Path], every_sweep: bool, lean: bool) -> dict[int, list[Dataset]]:
    """Reads the sources that hold sweeps' folders, and keys them by their place in `paths`."""
    if not any(path.is_dir() for path in paths):
        return {}

    # Importing the models of the records takes longer than reading most tables.
    from bootmatrix.results.sweep_reader import read_folders

    return read_folders(paths, every_sweep, lean)


def _read(path: Path, every_sweep: bool) -> list[Dataset] | Exports:
    if path.is_dir():
        return _read_folder(path)
    sweeps = _read_file(path)
    if isinstance(sweeps, Exports):
        return sweeps
    newest = [sweep for sweep in sweeps if sweep.time == sweeps[-1].time]
    if every_sweep or len(newest) == len(sweeps) or sweeps[0].time is None:
        return sweeps
    return [_as_newest(sweep, len(sweeps), path) for sweep in newest]


def _read_folder(path: Path) -> list[Dataset] | Exports:
    if is_pts_folder(path):
        return _read_file(path / PTS_FILE)

    if exports := find_exports(path):
        return exports
    if sheets := sorted(file for file in path.glob("*") if file.suffix.lower() in spreadsheets.SUFFIXES):
        raise InputError(
            f"{path}: holds no sweep, and {sheets[0].name} is a spreadsheet. {spreadsheets.HOW_TO_SAVE}"
        )
    raise InputError(f"{path}: holds no sweep, no {PTS_FILE} and no benchmark's result. {_WHAT_TO_NAME}")


def _read_file(path: Path) -> list[Dataset] | Exports:
    is_named_xml = path.suffix.lower() == ".xml"
    data = read_bytes(path, phoronix.LIMIT_MIB if is_named_xml else table.LIMIT_MIB)
    spreadsheets.refuse_spreadsheet(path, data)
    if tool := tool_of(data):
        return Exports({path: [Export(path, tool, data)]})
    # Without its zero bytes, the start of a UTF-16 file reads as ASCII.
    if is_named_xml or _XML_START.match(data[:400].replace(b"\0", b"")):
        return [read_pts(path, data)]
    return table.read_table(path, data)


def _as_newest(sweep: Dataset, count: int, path: Path) -> Dataset:
    note = f"{path} holds {count} sweeps: this is the newest, {sweep.sweep_id}"
    return replace(sweep, warnings=[note, *sweep.warnings])
