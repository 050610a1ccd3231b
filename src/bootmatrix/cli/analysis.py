"""The commands that judge results: `compare`, `diff`, `explain`, `advise` and `changes`."""

import os
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.options import Baseline, Format, NewestSources, OutputFormat
from bootmatrix.cli.streams import print_document, print_text, say, warn
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

if TYPE_CHECKING:
    from bootmatrix.analysis.advice.model import Advices
    from bootmatrix.analysis.model import Analysis
    from bootmatrix.analysis.selection import Selection
    from bootmatrix.results.dataset import Dataset
    from bootmatrix.results.records import Manifest


class ComparisonFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


class ExplanationFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    FOLDED = "folded"


Hosts = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Show this host. Repeatable.")]
Configs = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Show this config. Repeatable.")]
Workloads = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Show this workload. Repeatable.")]
Margin = Annotated[str, typer.Option(metavar="PERCENT", help="The largest change that counts as equivalent.")]


def compare(
    sources: NewestSources,
    baseline: Baseline = None,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Compare every config with every other.")
    ] = False,
    all_metrics: Annotated[
        bool, typer.Option("--all-metrics", help="Show secondary metrics too. JSON and CSV always have them.")
    ] = False,
    host: Hosts = None,
    config: Configs = None,
    workload: Workloads = None,
    margin: Margin = "1",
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
    _write(analysis, output_format, all_metrics)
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


def _write(analysis: "Analysis", output_format: ComparisonFormat, all_metrics: bool) -> None:
    from bootmatrix.outputs import data, markdown, screen, terminal

    if output_format is ComparisonFormat.TEXT:
        print_text(terminal.render(analysis, *screen.width_and_colour(), all_metrics))
    elif output_format is ComparisonFormat.MARKDOWN:
        print_document(markdown.render(analysis, all_metrics))
    else:
        print_document((data.as_json if output_format is ComparisonFormat.JSON else data.as_csv)(analysis))


def _streams_meet() -> bool:
    """Says whether stderr goes where stdout does, so that a warning in the tables would be seen twice."""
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


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="Any source that `compare` takes.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A later one.")],
    baseline: Baseline = None,
    margin: Margin = "1",
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Set each config against itself in an older sweep, with the change in its cost and state."""
    band = _fraction("--margin", margin)

    from bootmatrix.analysis.diff import diff as find_differences
    from bootmatrix.outputs import diff_text
    from bootmatrix.outputs.screen import width_and_colour
    from bootmatrix.results.sources import load_sources

    found = find_differences(load_sources([old]), load_sources([new]), baseline, band)
    warn(found.warnings)
    if output_format is Format.JSON:
        print_document(diff_text.as_json(found))
    else:
        print_text(diff_text.as_text(found, *width_and_colour()))


def explain(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="A sweep's folder, or a folder of sweeps (for the newest)."),
    ],
    baseline: Baseline = None,
    host: Hosts = None,
    config: Configs = None,
    workload: Workloads = None,
    output_format: Annotated[
        ExplanationFormat,
        typer.Option("--format", case_sensitive=False, help="`folded` is for speedscope and other viewers."),
    ] = ExplanationFormat.TEXT,
) -> None:
    """Say why a config is slower, from the runs under perf of a sweep with `explain: true`."""
    from bootmatrix.analysis.compare import compare as analyse
    from bootmatrix.analysis.explanation import explain as explaining
    from bootmatrix.analysis.explanation.profiles import profiled_boots
    from bootmatrix.analysis.selection import Selection
    from bootmatrix.outputs import explain_text
    from bootmatrix.outputs.screen import width_and_colour
    from bootmatrix.results.sources import load_sources

    dataset, selection = load_sources(sources), Selection(host or (), config or (), workload or ())
    if not (boots := profiled_boots(dataset)):
        raise InputError(
            "these results have no runs under perf. Add `explain: true` to the experiment, and run it again."
        )
    analysis = analyse(dataset, baseline, selection=selection)
    warn(analysis.warnings)
    found = explaining.explain(boots, analysis, selection)
    if output_format is ExplanationFormat.JSON:
        print_document(explain_text.as_json(found))
    elif output_format is ExplanationFormat.FOLDED:
        if not (lines := list(explaining.folded_stacks(boots, analysis.baseline, selection))):
            raise BootmatrixError("there is no profile. Without --format, `explain` says why.")
        print_document("\n".join(map(printable, lines)))
    else:
        text = explain_text.as_text(found, *width_and_colour())
        print_text(
            text or f"No result with runs under perf can be set against {printable(analysis.baseline)}."
        )


def advise(
    words: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE", help="A sweep's folder, or a folder of sweeps (for the newest)."),
    ],
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME...",
            help="Vulnerabilities to keep protected, as sysfs names them, or nosmt, vbs, hvci or defender. "
            "Default: all the protection that the baseline has.",
        ),
    ] = None,
    workload: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Judge speed by this workload or index. Repeatable. Default: all."),
    ] = None,
    baseline: Baseline = None,
    write_experiment: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the experiment that would test configs in combination."),
    ] = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Name the fastest measured config that keeps the protection you need. Changes nothing on a host."""
    source, required = _source_and_names(words, require or [])

    from bootmatrix.analysis.advice.advise import advise as find_advice
    from bootmatrix.outputs import advice
    from bootmatrix.outputs.screen import width_and_colour
    from bootmatrix.results.overwriting import refuse_overwriting
    from bootmatrix.results.sources import load_sources

    if write_experiment:
        refuse_overwriting(write_experiment, [source], "--write-experiment")
    dataset = load_sources([source])
    advices = find_advice(dataset, required, baseline, workload or ())
    warn(advices.warnings)
    if write_experiment:
        _write_experiment(write_experiment, advices, dataset.sweeps[0].manifest)
    if output_format is Format.JSON:
        print_document(advice.as_json(advices))
    else:
        print_text(advice.as_text(advices, *width_and_colour()))


def _source_and_names(words: list[str], require: list[str]) -> tuple[Path, list[str]]:
    """An option takes one value, so the later names of `--require a b` arrive beside the source."""
    # Unlike Path's method, os.path's does not raise for an overlong name.
    paths = [word for word in words if os.path.exists(word)]  # noqa: PTH110
    if len(words) > 1 and not require:
        raise InputError("advise takes one source. To name vulnerabilities, put --require before them.")
    source = words[-1] if words[-1] in paths and words[0] not in paths else words[0]
    others = list(words)
    others.remove(source)
    names = [name for word in (*require, *others) for name in word.replace(",", " ").split()]
    if require and not names:
        raise InputError("--require names nothing. Give a vulnerability, such as meltdown, or leave it out.")
    return Path(source), names


def _write_experiment(file: Path, advices: "Advices", manifest: "Manifest") -> None:
    from bootmatrix.experiment.file.loader import load_experiment
    from bootmatrix.outputs.advice import experiment_text
    from bootmatrix.workloads.catalog import default_catalog

    text = experiment_text(advices, manifest)
    if text is None:
        say(f"{file} was not written: no host has configs that qualify, gain and can be combined.")
        return
    try:
        with file.open("x", encoding="utf-8") as output:
            output.write(text)
    except OSError as error:
        message = f"{file}: cannot be written ({error.strerror}). Give another path to --write-experiment."
        raise InputError(printable(message)) from error
    try:
        load_experiment(file, default_catalog(file))
    except InputError as error:
        raise BootmatrixError(
            f"{printable(str(file))} was written, but does not pass `bootmatrix check` there. "
            f"If it uses your own workloads, move it beside their roles.\n{error}"
        ) from error
    say(f"Wrote {file}")


def changes(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="A folder of sweeps, or a sample table with a time column."),
    ],
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Find steps in a history of sweeps, in values and in costs."""
    from bootmatrix.analysis.history.changes import search
    from bootmatrix.outputs import changes_text
    from bootmatrix.results.combine import all_warnings
    from bootmatrix.results.sources import load_history

    sweeps = load_history(sources)
    if not any(sweep.time for sweep in sweeps):
        raise InputError(
            printable(f"{', '.join(map(str, sources))}: no sweep has a time, so there is no history. ")
            + "Add a column 'time' with the start of each sweep, such as 2026-03-01T02:00:00Z."
        )
    findings = search(sweeps)
    findings = replace(findings, warnings=[*all_warnings(sweeps), *findings.warnings])
    warn(findings.warnings)
    if output_format is Format.JSON:
        print_document(changes_text.as_json(findings))
    else:
        print_text(changes_text.as_text(findings))
