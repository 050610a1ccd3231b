"""The parameters that the commands which read results share."""

from pathlib import Path
from typing import Annotated

import typer

_OTHER_SOURCES = (
    "a sample table, a composite.xml, or a config's CrystalDiskMark or DiskSpd results as a file or a folder."
)

NewestSources = Annotated[
    list[Path],
    typer.Argument(
        metavar="SOURCE...", help=f"A sweep's folder, a folder of sweeps (for the newest), {_OTHER_SOURCES}"
    ),
]
Sources = Annotated[
    list[Path],
    typer.Argument(metavar="SOURCE...", help=f"A sweep's folder, a folder of sweeps, {_OTHER_SOURCES}"),
]
Baseline = Annotated[
    str | None, typer.Option(metavar="NAME", help="The config to compare with. Default: the source's own.")
]
