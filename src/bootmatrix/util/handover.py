"""What passes between the command line and a playbook that it runs, whose tasks are other processes."""

import json
import os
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
    """Returns False where nobody is there to take the text, as under a plain ansible-playbook."""
    return _write(OUTPUT, text)


def as_extra_vars(variables: Mapping[str, object]) -> str:
    """Returns JSON in which no text is taken for a template. YAML's `!unsafe` would turn "off" into False."""
    return json.dumps(_marked_unsafe(variables))


def _marked_unsafe(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _marked_unsafe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked_unsafe(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def _write(name: str, text: str) -> bool:
    if is_open():
        Path(os.environ[VARIABLE], name).write_text(text, encoding="utf-8")
    return is_open()
