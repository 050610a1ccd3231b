"""Where the controller marks a host that is being flashed. Nothing may reset a host that has the mark."""

from pathlib import Path

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.record_files import file_name


def mark_file(host: str) -> Path:
    return cache_folder() / "flashes" / f"{file_name(host)}.json"
