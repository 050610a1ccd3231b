"""`bootmatrix export`: the samples, for other tools."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.result_options import Sources
from bootmatrix.cli.streams import warn, write_data
from bootmatrix.util.errors import InputError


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
    from bootmatrix.results.table.writer import table_chunks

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
    from bootmatrix.results.protection import refuse_overwriting

    refuse_overwriting(output, sources, "--output")
    try:
        file = output.open("wb")
    except OSError as error:
        raise InputError(
            f"{output}: cannot be written ({error.strerror}). Choose another --output."
        ) from error
    with file:
        file.writelines(chunks)
