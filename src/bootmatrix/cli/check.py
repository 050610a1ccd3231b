"""`bootmatrix check`: validate an experiment without touching a host."""

from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli import completion
from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.cli.variables import Settings, read_values

Experiment = Annotated[
    str,
    typer.Argument(
        help="An experiment's name, or the path of its file.", autocompletion=completion.experiments
    ),
]


def check(
    experiment: Experiment,
    output_format: OutputFormat = Format.TEXT,
    settings: Settings = None,
) -> None:
    """Validate an experiment offline, and show its configs and workloads."""
    from bootmatrix.experiment.file import summary
    from bootmatrix.experiment.file.loader import find_experiment, load_experiment
    from bootmatrix.workloads.catalog import default_catalog

    file = find_experiment(experiment, Path.cwd())
    loaded = load_experiment(file, default_catalog(file), read_values(settings, experiment))
    print(summary.as_json(loaded) if output_format is Format.JSON else summary.as_text(loaded))
