"""`bootmatrix compare`: what each config costs."""

import os
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.result_options import Baseline, NewestSources
from bootmatrix.cli.streams import print_document, print_text, warn
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

if TYPE_CHECKING:
    from bootmatrix.analysis.model import Analysis
    from bootmatrix.analysis.selection import Selection
    from bootmatrix.results.dataset import Dataset


class ComparisonFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def compare(
    sources: NewestSources,
    baseline: Baseline = None,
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
    output_format: Annotated[
        ComparisonFormat, typer.Option("--format", case_sensitive=False)
    ] = ComparisonFormat.TEXT,
    fail_on_regression: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Exit 1 on a loss of more than this, or a failure.")
    ] = None,
) -> None:
    """Compare configs: ratios, 95% intervals and verdicts."""
    band = _fraction("--margin", margin)
    tolerated = None if fail_on_regression is None else _fraction("--fail-on-regression", fail_on_regression)

    # Both are read on import. Idle BLAS threads spin, and fresh pages cost Polars more than its work on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:5000")
    from bootmatrix.analysis.compare import compare as analyse
    from bootmatrix.analysis.selection import Selection
    from bootmatrix.outputs.sections import all_warnings
    from bootmatrix.results.sources import load_sources

    dataset, selection = load_sources(sources), Selection(host or (), config or (), workload or ())
    analysis = analyse(dataset, baseline, all_pairs=all_pairs, margin=band, selection=selection)
    _write(analysis, output_format)
    if output_format in (ComparisonFormat.JSON, ComparisonFormat.CSV) or not _streams_meet():
        warn(all_warnings(analysis))
    if tolerated is not None:
        _gate(dataset, analysis, selection, tolerated)


def _fraction(option: str, text: str) -> float:
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = -1
    if not 0 <= percent < 100:
        raise InputError(f"{option} takes a percentage from 0 to below 100, such as 5 or 2.5, not {text!r}.")
    return percent / 100


def _write(analysis: "Analysis", output_format: ComparisonFormat) -> None:
    if output_format is ComparisonFormat.TEXT:
        from bootmatrix.outputs import terminal
        from bootmatrix.outputs.screen import width_and_colour

        print_text(terminal.render(analysis, *width_and_colour()))
    else:
        from bootmatrix.outputs import data, markdown

        writers = {
            ComparisonFormat.JSON: data.as_json,
            ComparisonFormat.CSV: data.as_csv,
            ComparisonFormat.MARKDOWN: markdown.render,
        }
        print_document(writers[output_format](analysis))


def _streams_meet() -> bool:
    """Whether stderr goes where stdout does, so that a warning in the tables would be seen twice."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError:
        return False


def _gate(dataset: "Dataset", analysis: "Analysis", selection: "Selection", tolerated: float) -> None:
    from bootmatrix.analysis.gate import losses, missing_results
    from bootmatrix.outputs import phrases

    regressions, unjudged = [], list(missing_results(dataset, analysis, selection))
    for one in losses(analysis, tolerated):
        line = f"{one.host}: {one.config}: {phrases.subject(one)}"
        if one.verdict == "slower":
            regressions.append(f"{line} is {phrases.change(one.ratio)}")
        elif one.low is None:
            unjudged.append(f"{line} looks {phrases.change(one.ratio)}, but {phrases.next_step(one)}")
        elif one.verdict == "inconclusive":
            doubt = "but is inconclusive and does not trip the gate"
            warn([f"{line} looks {phrases.change(one.ratio)}, {doubt}"])
    failures, against = [f"{one.host}: {one}" for one in analysis.failures], f"against {analysis.baseline}:"
    slower = phrases.count(len(regressions), "regression")
    findings = {
        f"{slower} of more than {tolerated * 100:g}% {against}": regressions,
        f"{phrases.count(len(failures), 'failure')} {against}": failures,
        "--fail-on-regression cannot judge these:": unjudged,
    }
    lines = [
        line for title, found in findings.items() if found for line in (title, *(f"  {one}" for one in found))
    ]
    if not analysis.comparisons:
        lines.insert(0, "Nothing could be compared, so --fail-on-regression cannot pass. See the warnings.")
    if lines:
        raise BootmatrixError("\n".join(map(printable, lines)))
