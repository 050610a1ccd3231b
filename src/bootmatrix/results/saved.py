"""Finding other tools' results that were saved by hand, with a config for each file or folder."""

import os
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bootmatrix.results.combine import unused_name
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import MIB, decode, read_bytes
from bootmatrix.workloads.readers.formats import FORMATS

START_BYTES = 32 * 1024
LIMIT_MIB = 64
_MOST_LISTED = 5
_GZIP = b"\x1f\x8b"

# The tools' names prove nothing: a sample table or a composite.xml may well mention them.
_CRYSTAL = rb"(?:T= ?\d+\)|QD=\d+\)|Sequential Read)\W{0,4}:\W{0,24}\d[\d.,]{0,16}\W{0,4}M[Bo]/s"
_DISKSPD = rb"<Results[\s>]|Results for timespan \d|Input parameters:\W{1,80}(?:using|timespan)"


class Export(NamedTuple):
    path: Path
    tool: str
    """CrystalDiskMark, DiskSpd, or a key of FORMATS."""
    data: bytes

    def text(self) -> str:
        data = _unpacked(self.data, LIMIT_MIB * MIB + 1)
        if len(data) > LIMIT_MIB * MIB:
            raise InputError(
                f"{self.path}: larger than the limit of {LIMIT_MIB} MiB. Check that it is the right file."
            )
        return decode(data, str(self.path))


class Exports(NamedTuple):
    """The exports that one source holds."""

    configs: dict[Path, list[Export]]
    """The exports of each config, under the file or folder that gives it its name."""
    passed_over: tuple[Path, ...] = ()


def tool_of(data: bytes) -> str | None:
    # Without its zero bytes, UTF-16 reads as ASCII. A no-break space is A0, in UTF-8 after C2.
    start = _unpacked(data, START_BYTES).translate(None, b"\0\xc2").replace(b"\xa0", b" ")
    if b"<PhoronixTestSuite" in start:
        return None
    if (b"<Results" in start or b"timespan" in start) and re.search(_DISKSPD, start):
        return "DiskSpd"
    if b"/s" in start and re.search(_CRYSTAL, start):
        return "CrystalDiskMark"
    lines = start.replace(b"\r", b"\n")
    return next((name for name, each in FORMATS.items() if each.sign.search(lines)), None)


def _unpacked(data: bytes, most: int) -> bytes:
    """pyperf compresses a file whose name ends in .gz. One that is damaged holds nothing."""
    if not data.startswith(_GZIP):
        return data[:most]
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, most)
    except zlib.error:
        return b""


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
    """Returns a key under which boot2 comes before boot10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name)


def named_configs(sources: list[Exports], warnings: list[str]) -> dict[str, list[Export]]:
    """Two files that are both called cdm.txt are told apart by their folders, or else by a number."""
    warnings += _passed_over([path for source in sources for path in source.passed_over])
    places: dict[Path, list[Export]] = {}
    seen: set[Path] = set()
    for path, exports in (config for source in sources for config in source.configs.items()):
        if (real := path.resolve()) in seen:
            warnings.append(f"{path} is named twice: it counts once")
        else:
            seen.add(real)
            places[real if path.name in ("", "..") else path.absolute()] = exports
    short = {
        path: _text(path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem)
        for path in places
    }
    counts = Counter(short.values())
    configs: dict[str, list[Export]] = {}
    for path, name in short.items():
        longer = name if counts[name] == 1 else f"{_text(path.parent.name)}/{name}"
        configs[unused_name(longer, set(configs))] = places[path]
    return configs


def _text(file_name: str) -> str:
    return os.fsencode(file_name).decode(errors="replace")


def _passed_over(paths: list[Path]) -> list[str]:
    listed = ", ".join(map(str, paths[:_MOST_LISTED]))
    more = f" and {len(paths) - _MOST_LISTED} more" * (len(paths) > _MOST_LISTED)
    return (
        [f"passed over what is no result of a benchmark that bootmatrix reads: {listed}{more}"]
        if paths
        else []
    )
