"""`bootmatrix state`: decode a pasted mitigation state."""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.util.errors import InputError

if TYPE_CHECKING:
    from bootmatrix.mitigations.decode import Vulnerability

_LIMIT_MIB = 1
_STDIN = "standard input"
_ANSWERS = {True: "yes", False: "no", None: "?"}


def state(
    file: Annotated[
        str,
        typer.Argument(
            help="Lines from sysfs, lscpu's text or JSON, or the output of Get-SpeculationControlSettings. "
            "'-' is stdin."
        ),
    ],
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Decode a Linux or Windows host's mitigation state: what is affected, active and protected."""
    from bootmatrix.mitigations.decode import decode_vulnerability
    from bootmatrix.mitigations.pasted.reader import is_from_guest, read_statuses
    from bootmatrix.util import textfile

    text = _read_stdin() if file == "-" else textfile.read_text(Path(file), _LIMIT_MIB)
    statuses = read_statuses(text, _STDIN if file == "-" else file)
    in_guest = is_from_guest(text)
    decoded = {name: decode_vulnerability(name, raw, in_guest) for name, raw in statuses.items()}
    if output_format is Format.JSON:
        print(
            json.dumps({"vulnerabilities": {name: asdict(item) for name, item in decoded.items()}}, indent=2)
        )
    else:
        print(_table(decoded))


def _read_stdin() -> str:
    from bootmatrix.util import textfile

    data = sys.stdin.buffer.read(_LIMIT_MIB * textfile.MIB + 1)
    if len(data) > _LIMIT_MIB * textfile.MIB:
        raise InputError(
            f"{_STDIN}: larger than the limit of {_LIMIT_MIB} MiB. Give only the mitigation state."
        )
    return textfile.decode(data, _STDIN)


def _table(decoded: "dict[str, Vulnerability]") -> str:
    from bootmatrix.outputs.screen import Column, Row, Screen

    rows = [Row("vulnerability", ("affected", "active", "protected", "SMT"))]
    for name, item in decoded.items():
        answers = (_ANSWERS[answer] for answer in (item.affected, item.active, item.protected))
        is_idle = item.affected is False and not item.active
        rows.append(Row(name, (*answers, item.smt or ""), note="" if is_idle else item.raw))
    screen = Screen(shutil.get_terminal_size().columns, colour=False)
    screen.table([Column()] * 4, rows)
    return str(screen)
