"""The commands that copy results elsewhere: `report`, `export` and `push`."""

import os
from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.options import Baseline, NewestSources, Sources
from bootmatrix.cli.streams import say, warn, write_data
from bootmatrix.util.errors import BootmatrixError, InputError


def report(
    sources: NewestSources,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write, or - for stdout.")
    ],
    baseline: Baseline = None,
    draw: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Draw only this host's charts, for a smaller file. Repeatable."),
    ] = None,
) -> None:
    """Write the comparison as one HTML page that needs no network."""
    to_stdout = str(output) == "-"
    if not to_stdout:
        _check_output(output, sources)

    from bootmatrix.analysis.compare import compare
    from bootmatrix.analysis.selection import require_known
    from bootmatrix.outputs.report.page import render_report, write_report
    from bootmatrix.results.sources import load_sources

    dataset = load_sources(sources)
    analysis = compare(dataset, baseline)
    hosts = [host.name for host in analysis.hosts]
    require_known("host", draw or (), hosts)
    warn(analysis.warnings)
    if to_stdout:
        write_data([render_report(dataset, analysis, draw or hosts).encode()])
        return
    try:
        write_report(dataset, analysis, output, draw or hosts)
    except OSError as error:
        is_bad_path = isinstance(error, PermissionError | FileExistsError | NotADirectoryError)
        message = f"{output}: cannot be written ({error.strerror}). Give another path to --output."
        raise (InputError if is_bad_path else BootmatrixError)(message) from error
    say(f"Wrote {output}")


def _check_output(output: Path, sources: list[Path]) -> None:
    from bootmatrix.results.overwriting import refuse_overwriting

    if output.is_dir():
        raise InputError(f"{output}: is a folder. Give --output a file, such as {output / 'report.html'}.")
    refuse_overwriting(output, sources, "--output")
    # Other tools keep logs of their own beside the results that we read.
    is_other_file = output.is_file() and output.suffix.lower() not in (".html", ".htm")
    if is_other_file and any(output.resolve().is_relative_to(source.resolve()) for source in sources):
        raise InputError(
            f"{output}: holds results, which the report would replace. Give --output another name."
        )


class ExportFormat(StrEnum):
    CSV = "csv"
    PTS = "pts"


def export(
    sources: Sources,
    file_format: Annotated[
        ExportFormat | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="pts is the Phoronix Test Suite. Default: pts if FILE ends in .xml, else csv.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
) -> None:
    """Write the samples as a CSV table or a composite.xml.

    Of a folder of sweeps, the table gets every sweep and composite.xml the newest.
    """
    from bootmatrix.results.combine import all_warnings
    from bootmatrix.results.pts.writer import pts_document
    from bootmatrix.results.sources import load_sources, load_sweeps
    from bootmatrix.results.table.columns import table_chunks

    is_named_xml = output is not None and output.suffix.lower() == ".xml"
    as_pts = file_format is ExportFormat.PTS or (file_format is None and is_named_xml)
    datasets = [load_sources(sources)] if as_pts else load_sweeps(sources)
    warnings = all_warnings(datasets)
    if all(dataset.samples.is_empty() for dataset in datasets):
        warnings.append("there are no samples to export")
    warn(warnings)
    chunks = [pts_document(datasets[0])] if as_pts else table_chunks(datasets)
    if output is None or str(output) == "-":
        write_data(chunks)
    else:
        _save(chunks, output, sources)


def _save(chunks: Iterable[bytes], output: Path, sources: list[Path]) -> None:
    from bootmatrix.results.overwriting import refuse_overwriting

    refuse_overwriting(output, sources, "--output")
    try:
        file = output.open("wb")
    except OSError as error:
        raise InputError(
            f"{output}: cannot be written ({error.strerror}). Choose another --output."
        ) from error
    with file:
        file.writelines(chunks)


def push(
    sources: Sources,
    emptied: Annotated[
        bool, typer.Option("--emptied", help="The database was emptied, so it holds no stale points.")
    ] = False,
    delete: Annotated[
        bool, typer.Option("--delete", help="Remove every sweep of SOURCE from InfluxDB. The files stay.")
    ] = False,
) -> None:
    """Copy results to InfluxDB, and delete what they no longer hold. It is harmless to repeat.

    Reads INFLUX_URL, INFLUX_TOKEN (user:password on InfluxDB 1.x), INFLUX_ORG, INFLUX_BUCKET (default:
    bootmatrix) and, for a private certificate authority, INFLUX_CA_CERT. To join slices that are pushed
    one by one, it also reads the database: with INFLUX_READ_TOKEN, if INFLUX_TOKEN may only write.
    """
    from bootmatrix.outputs.influx.push import push_sources
    from bootmatrix.outputs.influx.removal import delete_sources

    if delete and emptied:
        raise InputError("--delete and --emptied do not go together. Give one of them.")
    send = delete_sources if delete else partial(push_sources, emptied=emptied)
    print(send(sources, os.environ, lambda warning: warn([warning])))
