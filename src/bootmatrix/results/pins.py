"""What a sweep has fixed for all its hosts and resumes, such as the commit of a branch."""

import json
from pathlib import Path

from bootmatrix.util.record_files import append_line, read_lines

_FILE = "pins.jsonl"


def read_pins(sweep: Path) -> dict[str, str]:
    """Where two controllers pinned one thing at once, the first line counts."""
    pins: dict[str, str] = {}
    for added in read_lines(sweep / _FILE, json.loads):
        pins = added | pins
    return pins


def add_pins(sweep: Path, pins: dict[str, str]) -> None:
    if pins.keys() - read_pins(sweep).keys():
        append_line(sweep / _FILE, json.dumps(pins))
