"""`bootmatrix changes`: the steps in a history of sweeps."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.errors import InputError
from bootmatrix.problems import printable


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def changes(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="A folder of sweeps, or a sample table with a time column."),
    ],
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
) -> None:
    """Find steps in a history of sweeps, in values and in costs."""
    from bootmatrix.analysis.history.changes import search
    from bootmatrix.outputs import changes_text
    from bootmatrix.results.combine import all_warnings
    from bootmatrix.results.sources import load_sweeps

    sweeps = load_sweeps(sources)
    if not any(sweep.time for sweep in sweeps):
        raise InputError(
            printable(f"{', '.join(map(str, sources))}: no sweep has a time, so there is no history. ")
            + "Add a column 'time' with the start of each sweep, such as 2026-03-01T02:00:00Z."
        )
    findings = search(sweeps)
    findings = replace(findings, warnings=[*all_warnings(sweeps), *findings.warnings])
    for warning in findings.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if output_format is Format.JSON:
        text = changes_text.as_json(findings).encode()
    else:
        text = changes_text.as_text(findings).encode(sys.stdout.encoding, errors="replace")
    sys.stdout.buffer.write(text + b"\n")
    sys.stdout.buffer.flush()
