"""`bootmatrix report`: the comparison as a page to send on."""

from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.result_options import Baseline, NewestSources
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
        typer.Option(metavar="HOST", help="Draw only this host's charts, to save time. Repeatable."),
    ] = None,
) -> None:
    """Write the comparison as one HTML page that needs no network."""
    to_stdout = str(output) == "-"
    if not to_stdout:
        _check_output(output, sources)

    from bootmatrix.analysis.compare import compare
    from bootmatrix.analysis.selection import require_known
    from bootmatrix.outputs.report.page import render_report, write_report
    from bootmatrix.outputs.vega import RENDERER
    from bootmatrix.results.sources import load_sources

    dataset = load_sources(sources)
    analysis = compare(dataset, baseline)
    hosts = [host.name for host in analysis.hosts]
    require_known("host", draw or (), hosts)
    warn(analysis.warnings)
    if to_stdout:
        write_data([render_report(dataset, analysis, draw or hosts).encode()])
        warn(RENDERER.warnings)
        return
    try:
        write_report(dataset, analysis, output, draw or hosts)
    except OSError as error:
        is_bad_path = isinstance(error, PermissionError | FileExistsError | NotADirectoryError)
        message = f"{output}: cannot be written ({error.strerror}). Give another path to --output."
        raise (InputError if is_bad_path else BootmatrixError)(message) from error
    warn(RENDERER.warnings)
    say(f"Wrote {output}")


def _check_output(output: Path, sources: list[Path]) -> None:
    from bootmatrix.results.protection import refuse_overwriting

    if output.is_dir():
        raise InputError(f"{output}: is a folder. Give --output a file, such as {output / 'report.html'}.")
    refuse_overwriting(output, sources, "--output")
    # Other tools keep logs of their own beside the results that we read.
    is_other_file = output.is_file() and output.suffix.lower() not in (".html", ".htm")
    if is_other_file and any(output.resolve().is_relative_to(source.resolve()) for source in sources):
        raise InputError(
            f"{output}: holds results, which the report would replace. Give --output another name."
        )
