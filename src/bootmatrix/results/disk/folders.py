"""Finding exports in a folder: its own are one config, or else each of its subfolders is one."""

import re
from pathlib import Path

from bootmatrix.results.disk.recognition import LIMIT_MIB, START_BYTES, Export, Exports, tool_of
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import read_bytes


def find_exports(folder: Path) -> Exports | None:
    exports, others = _sort_out(folder)
    if exports:
        return Exports({folder: exports}, tuple(others))
    configs: dict[Path, list[Export]] = {}
    passed_over: list[Path] = []
    for entry in others:
        exports, rest = _sort_out(entry) if entry.is_dir() else ([], [])
        if exports:
            configs[entry] = exports
        passed_over += rest if exports else [entry]
    return Exports(configs, tuple(passed_over)) if configs else None


def _sort_out(folder: Path) -> tuple[list[Export], list[Path]]:
    exports, others = [], []
    try:
        for entry in sorted(folder.glob("[!.]*"), key=_in_counting_order):
            if entry.is_file() and (tool := tool_of(_start(entry))):
                exports.append(Export(entry, tool, read_bytes(entry, LIMIT_MIB)))
            else:
                others.append(entry)
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be read ({error.strerror}). Make it readable, or move it away."
        ) from error
    return exports, others


def _start(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(START_BYTES)


def _in_counting_order(path: Path) -> str:
    """So that boot2 comes before boot10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name)
