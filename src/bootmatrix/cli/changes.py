"""`bootmatrix changes`: the steps in a history of sweeps."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.formats import Format
from bootmatrix.cli.streams import print_document, print_text, warn
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable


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
    warn(findings.warnings)
    if output_format is Format.JSON:
        print_document(changes_text.as_json(findings))
    else:
        print_text(changes_text.as_text(findings))
