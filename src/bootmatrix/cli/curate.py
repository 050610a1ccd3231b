"""The commands that add to a sweep's record: `exclude` and `note`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.streams import print_text, say, warn
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

if TYPE_CHECKING:
    from bootmatrix.results.folder import SweepFolder

_Sweep = Annotated[
    Path, typer.Argument(metavar="SWEEP", help="A sweep's folder, or an experiment's (for its newest sweep).")
]


def exclude(
    sweep: _Sweep,
    host: Annotated[list[str], typer.Option(metavar="NAME", help="The host whose boots are meant.")],
    config: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this config.")] = None,
    rounds: Annotated[list[int] | None, typer.Option("--round", metavar="N", help="Only this round.")] = None,
    workload: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this workload. The rest of the boot counts."),
    ] = None,
    why: Annotated[str | None, typer.Option(metavar="TEXT", help="The reason, which outputs show.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put the boots back, in place of --why.")] = False,
) -> None:
    """Take boots, failed ones too, out of every figure. Boots that are recorded later count."""
    if undo == (why is not None):
        raise InputError("Give either --why with the reason to exclude boots, or --undo to put them back.")
    # They are lists only so that a second one is refused, and does not silently replace the first.
    given = {"host": host, "config": config, "round": rounds, "workload": workload}
    options = {name: values for name, values in given.items() if isinstance(values, list) and values}
    if repeated := [name for name, values in options.items() if len(values) > 1]:
        raise InputError(f"--{repeated[0]} takes one value. Run the command once for each.")

    from bootmatrix.results import curating
    from bootmatrix.results.curation import Choice

    folders = curating.find_sweep(sweep)
    choice = Choice.model_validate({name: values[0] for name, values in options.items()})
    if why is None:
        lines = [f"{one.host}: put back {one.subject}" for one in curating.undo(folders, choice)]
    else:
        lines = [str(curating.exclude(folders, choice, why))]
    print_text("\n".join(printable(f"{folders[0].path}: {line}") for line in lines))
    _follow_up(folders)


def note(sweep: _Sweep, text: Annotated[str, typer.Argument(metavar="TEXT", help="The note.")]) -> None:
    """Attach a note to a sweep. Comparisons, the report and Grafana show it."""
    from bootmatrix.results import curating

    folders = curating.find_sweep(sweep)
    curating.add_note(folders, text)
    print_text(printable(f"{folders[0].path}: added the note"))
    _follow_up(folders)


def _follow_up(folders: Sequence["SweepFolder"]) -> None:
    """The entry is on record by now, so a report that cannot be renewed is only a warning."""
    from bootmatrix.analysis.compare import compare
    from bootmatrix.outputs.influx.ledger import FOLDER
    from bootmatrix.outputs.report.page import write_report
    from bootmatrix.results.sweep_reader import read_sweep
    from bootmatrix.util.record_files import replacing

    for folder in (folder for folder in folders if folder.report_file.exists()):
        try:
            dataset = read_sweep(folder)
            with replacing(folder.report_file) as draft:
                write_report(dataset, compare(dataset), draft)
            say(f"Renewed {folder.report_file}")
        except (BootmatrixError, OSError) as error:
            warn([f"{folder.report_file} is out of date, and could not be renewed: {error}"])
    if any((folder.path / FOLDER).exists() for folder in folders):
        push = shlex.join(["bootmatrix", "push", *(str(folder.path) for folder in folders)])
        say(f"InfluxDB follows at the next push: {push}")
