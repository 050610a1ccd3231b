"""`bootmatrix status`: running and past sweeps."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.cli.streams import print_text, say
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable


def status(
    results: Annotated[
        Path | None,
        typer.Argument(
            metavar="RESULTS", help="A results folder, an experiment's, or a sweep's. Default: results."
        ),
    ] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="Show this many of the latest sweeps.")] = 10,
    show_all: Annotated[bool, typer.Option("--all", help="Show every sweep.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show running and past sweeps, and hosts that are not proven home.

    It reads the results, and asks no host.
    """
    from bootmatrix.outputs.status_text import status_text
    from bootmatrix.results.status.overview import read_status

    # Unlike Path's method, os.path's does not raise for an overlong name.
    if results and not os.path.isdir(results):  # noqa: PTH112
        raise InputError(printable(f"{results} is not a folder. Give the one that sweeps are stored in."))
    folder = results or Path("results")
    found = read_status(folder, None if show_all else last)
    if output_format is Format.JSON:
        print(json.dumps(found.model_dump(), indent=2, default=lambda time: time.isoformat()))
    elif found.sweeps:
        print_text(status_text(found))
    if not found.sweeps:
        advice = "Start one with `bootmatrix run EXPERIMENT`, or give the folder that holds them."
        say(f"No sweeps in {folder}. {advice}")
