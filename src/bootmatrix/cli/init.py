"""`bootmatrix init`: a lab's own folder."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.util.quoting import printable


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The lab's folder. Made if it is missing.")],
) -> None:
    """Write a lab's folder: inventory, settings, playbook and a first experiment.

    A file that is already there is kept as it is.
    """
    from bootmatrix.cli.starter.folder import FILES, write_lab
    from bootmatrix.cli.starter.guidance import next_steps, obstacles

    written = write_lab(folder)
    lines = [
        *(f"{'Wrote' if name in written else 'Kept your'} {folder / name}" for name in FILES),
        *(f"warning: {obstacle}" for obstacle in obstacles(folder)),
        "",
        *next_steps(folder),
    ]
    print("\n".join(map(printable, lines)), file=sys.stderr)
