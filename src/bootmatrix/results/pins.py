"""What a sweep has fixed for all its hosts and resumes, such as the commit of a branch."""

import contextlib
import json
import os
from pathlib import Path

_FILE = "pins.jsonl"


def read_pins(sweep: Path) -> dict[str, str]:
    """Where two controllers pinned one thing at once, the first line counts."""
    pins: dict[str, str] = {}
    with contextlib.suppress(FileNotFoundError):
        for line in (sweep / _FILE).read_bytes().splitlines():
            with contextlib.suppress(ValueError):
                pins = json.loads(line) | pins
    return pins


def add_pins(sweep: Path, pins: dict[str, str]) -> None:
    if pins.keys() - read_pins(sweep).keys():
        with (sweep / _FILE).open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(pins)}")
            file.flush()
            os.fsync(file.fileno())
