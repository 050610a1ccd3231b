"""`bootmatrix workloads`: the workloads that an experiment can name."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli import completion
from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.util.errors import InputError


def workloads(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Show only these.", show_default=False)
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(
            "--experiment",
            help="Also look for roles beside this experiment.",
            autocompletion=completion.experiments,
        ),
    ] = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List the workloads, yours too, with their options and metrics."""
    from bootmatrix.experiment.file.loader import find_experiment
    from bootmatrix.outputs import workload_list
    from bootmatrix.workloads.catalog import default_catalog

    catalog = default_catalog(None if experiment is None else find_experiment(experiment, Path.cwd()))
    roles = {}
    for name in names or catalog.names():
        try:
            roles[name] = catalog.find(name)
        except InputError as error:
            if names:
                raise
            print(f"warning: a role is left out: {error}", file=sys.stderr)
    for role in roles.values() if names else ():
        try:
            role.require_tasks()
        except InputError as error:
            print(f"warning: {error}", file=sys.stderr)
    print(workload_list.as_json(roles) if output_format is Format.JSON else workload_list.as_text(roles))
