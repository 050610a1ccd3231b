"""Loading whatever the user names as a source."""

from collections.abc import Sequence
from pathlib import Path

from bootmatrix.errors import InputError
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.sweep_reader import read_sweep


def load_sources(paths: Sequence[Path], every_sweep: bool = False) -> Dataset:
    sweeps = find_sweeps(paths[0])
    if len(paths) != 1 or every_sweep or not sweeps:
        raise InputError("Give the folder of one sweep.")
    return read_sweep(sweeps[-1])
