"""bootmatrix push"""

import os
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.streams import warn


def push(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="A sweep's folder, a folder of sweeps, a sample table, a composite.xml, "
            "or a config's CrystalDiskMark or DiskSpd results as a file or a folder.",
        ),
    ],
    emptied: Annotated[
        bool, typer.Option("--emptied", help="The database was emptied, so it holds no stale points.")
    ] = False,
) -> None:
    """Copy results to InfluxDB, and delete what they no longer hold. It is harmless to repeat.

    Reads INFLUX_URL, INFLUX_TOKEN (user:password on InfluxDB 1.x), INFLUX_ORG, INFLUX_BUCKET (default:
    bootmatrix) and, for a private certificate authority, INFLUX_CA_CERT. To join slices that are pushed
    one by one, it also reads the database: with INFLUX_READ_TOKEN, if INFLUX_TOKEN may only write.
    """
    from bootmatrix.outputs.influx.push import push_sources

    print(push_sources(sources, os.environ, lambda warning: warn([warning]), emptied=emptied))
