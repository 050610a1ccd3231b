"""Which boot each export of a config stands for. The files themselves do not say."""

import re
from collections import Counter
from collections.abc import Iterator

from bootmatrix.results.disk.conditions import PlacedRun, refuse_unlike_boots
from bootmatrix.results.disk.crystal import read_crystal
from bootmatrix.results.disk.recognition import Export
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable
from bootmatrix.util.textfile import decode
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.disk_run import DiskRun
from bootmatrix.workloads.readers.diskspd import read_diskspd

_READERS = {"CrystalDiskMark": read_crystal, "DiskSpd": read_diskspd}


def place_runs(config: str, exports: list[Export], warnings: list[str]) -> list[PlacedRun]:
    """DiskSpd writes a file for each test, so a file joins the first boot that has none of its tests."""
    placed: list[PlacedRun] = []
    boots: list[set[str]] = []
    for export, runs in _without_copies(exports, warnings):
        workloads = {run.workload for run in runs}
        boot = next((at for at, taken in enumerate(boots) if not taken & workloads), len(boots))
        if boot == len(boots):
            boots.append(set())
        boots[boot] |= workloads
        placed += (PlacedRun(config, boot + 1, export.path, run) for run in runs)
    refuse_unlike_boots(placed)
    return placed


def _without_copies(exports: list[Export], warnings: list[str]) -> Iterator[tuple[Export, list[DiskRun]]]:
    """Counted as a boot, a copy would narrow the interval."""
    kept: list[tuple[Export, list[DiskRun]]] = []
    for export in exports:
        runs = _measured(export, warnings)
        if twin := next((other for other, its_runs in kept if its_runs == runs), None):
            warnings.append(f"{export.path} repeats the results of {twin.path}: they count once")
        else:
            kept.append((export, runs))
            yield export, runs


def _measured(export: Export, warnings: list[str]) -> list[DiskRun]:
    text = decode(export.data, str(export.path))
    if re.search(r"KDiskMark\s+\(\d", text):
        raise InputError(
            f"{export.path}: is a result of KDiskMark, which bootmatrix does not read. "
            "Put its numbers into a sample table, or measure with the fio workload."
        )
    try:
        listed = _READERS[export.tool](text)
    except UnreadableError as error:
        problem = f"{export.path}: not read as a result of {export.tool}: {error}."
        raise InputError(printable(f"{problem} Give all that one test printed, unchanged.")) from error
    runs = [run for run in listed if run.metrics]
    if not runs:
        raise InputError(f"{export.path}: has no result above zero. Run the test before you save it.")
    if idle := [run.workload for run in listed if not run.metrics]:
        warnings.append(f"{export.path}: passed over tests that were not run: {', '.join(idle)}")
    workload, count = Counter(run.workload for run in runs).most_common(1)[0]
    if count > 1:
        warnings.append(
            f"{export.path} has {workload} {count} times, which count as runs of one boot. "
            "If they are other boots or configs, save each in a file of its own"
        )
    return runs
