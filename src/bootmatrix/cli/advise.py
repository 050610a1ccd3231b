"""`bootmatrix advise`: the fastest measured config that keeps the protection asked for."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.formats import Format
from bootmatrix.cli.result_options import Baseline
from bootmatrix.cli.streams import print_document, print_text, say, warn
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

if TYPE_CHECKING:
    from bootmatrix.analysis.advice.model import Advices
    from bootmatrix.results.records import Manifest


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
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
) -> None:
    """Name the fastest measured config that keeps the protection you need. Changes nothing on a host."""
    source, required = _source_and_names(words, require or [])

    from bootmatrix.analysis.advice.advise import advise as find_advice
    from bootmatrix.outputs import advice
    from bootmatrix.outputs.screen import width_and_colour
    from bootmatrix.results.protection import refuse_overwriting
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
    from bootmatrix.outputs.advice_experiment import experiment_text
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
