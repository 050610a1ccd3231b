"""What passes between the command line and a playbook that it runs, whose tasks are other processes."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

VARIABLE = "BOOTMATRIX_HANDOVER"
STARTED, BAD_INPUT, OUTPUT = "started", "bad-input", "output"


def is_open() -> bool:
    return VARIABLE in os.environ


def note_start() -> None:
    _write(STARTED, "")


def note_bad_input() -> None:
    _write(BAD_INPUT, "")


def give_output(text: str) -> bool:
    """False where nobody is there to take it, as under a plain ansible-playbook."""
    return _write(OUTPUT, text)


def as_extra_vars(value: object) -> str:
    """YAML in which no text is taken for a template."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {as_extra_vars(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_extra_vars, value)) + "]"
    if isinstance(value, str):
        return '!unsafe "' + re.sub(r'["\\]|[^ -~]', lambda match: f"\\U{ord(match[0]):08x}", value) + '"'
    return json.dumps(value)


def _write(name: str, text: str) -> bool:
    if is_open():
        Path(os.environ[VARIABLE], name).write_text(text, encoding="utf-8")
    return is_open()
