"""`bootmatrix compare`: what each config costs."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.hurry import hurried, importing_meanwhile
from bootmatrix.errors import BootmatrixError, InputError
from bootmatrix.problems import printable

if TYPE_CHECKING:
    from bootmatrix.analysis.model import Analysis


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="A sweep's folder, a folder of sweeps (for the newest), a sample table, a composite.xml, "
            "or a config's CrystalDiskMark or DiskSpd results as a file or a folder.",
        ),
    ],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The config to compare with. Default: the source's own."),
    ] = None,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Compare every config with every other.")
    ] = False,
    host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show this host. Repeatable.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show this config. Repeatable.")
    ] = None,
    workload: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show this workload. Repeatable.")
    ] = None,
    margin: Annotated[
        str, typer.Option(metavar="PERCENT", help="The largest change that counts as equivalent.")
    ] = "1",
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    fail_on_regression: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Exit 1 if a result is slower by more than this.")
    ] = None,
) -> None:
    """Compare configs: ratios, 95% intervals and verdicts."""
    band = _fraction("--margin", margin)
    tolerated = None if fail_on_regression is None else _fraction("--fail-on-regression", fail_on_regression)

    with hurried():
        from bootmatrix.results.sources import load_sources

        with importing_meanwhile("scipy.special"):
            dataset = load_sources(sources)

        from bootmatrix.analysis.compare import compare as analyse
        from bootmatrix.analysis.selection import Selection
        from bootmatrix.outputs.sections import all_warnings

        selection = Selection(host or (), config or (), workload or ())
        analysis = analyse(dataset, baseline, all_pairs=all_pairs, margin=band, selection=selection)
        _write(analysis, output_format)
    if output_format in (Format.JSON, Format.CSV) or not _streams_meet():
        for warning in all_warnings(analysis):
            _warn(warning)
    if tolerated is not None:
        _gate(analysis, tolerated)


def _fraction(option: str, text: str) -> float:
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = -1
    if not 0 <= percent < 100:
        raise InputError(f"{option} takes a percentage from 0 to below 100, such as 5 or 2.5, not {text!r}.")
    return percent / 100


def _write(analysis: "Analysis", output_format: Format) -> None:
    if output_format is Format.TEXT:
        from bootmatrix.outputs import terminal
        from bootmatrix.outputs.screen import width_and_colour

        text = terminal.render(analysis, *width_and_colour())
        encoding = sys.stdout.encoding
    else:
        from bootmatrix.outputs import data, markdown

        writers = {Format.JSON: data.as_json, Format.CSV: data.as_csv, Format.MARKDOWN: markdown.render}
        text, encoding = writers[output_format](analysis), "utf-8"
    sys.stdout.buffer.write(f"{text}\n".encode(encoding, errors="replace"))
    sys.stdout.buffer.flush()


def _streams_meet() -> bool:
    """Whether stderr goes where stdout does, so that a warning in the tables would be seen twice."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError:
        return False


def _warn(text: str) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr)


def _gate(analysis: "Analysis", tolerated: float) -> None:
    from bootmatrix.analysis.gate import losses
    from bootmatrix.outputs import phrases

    if not analysis.comparisons:
        raise BootmatrixError(
            "Nothing could be compared, so --fail-on-regression cannot pass. See the warnings."
        )
    regressions = []
    for one in losses(analysis, tolerated):
        line = f"{one.host}: {one.config}: {phrases.subject(one)}"
        if one.verdict == "slower":
            regressions.append(printable(f"  {line} is {phrases.change(one.ratio)}"))
        elif one.verdict == "inconclusive":
            _warn(f"{line} looks {phrases.change(one.ratio)}, but is inconclusive and does not trip the gate")
    if regressions:
        found = phrases.count(len(regressions), "regression")
        heading = printable(f"{found} of more than {tolerated * 100:g}% against {analysis.baseline}:")
        raise BootmatrixError("\n".join([heading, *regressions]))
