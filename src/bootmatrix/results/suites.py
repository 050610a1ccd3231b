"""Saved results of Go, pyperf, Google Benchmark and hyperfine. Each benchmark is a workload."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, numbered_runs
from bootmatrix.results.saved import Export
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.benchmarks import Measure, Suite, clashing_names
from bootmatrix.workloads.readers.formats import FORMATS

UNNAMED_HOST = "unknown"

_BOOTS_ASSUMED = (
    "each file of a benchmark in a folder counts as a boot: "
    "unless the machine was restarted between them, the intervals are too narrow"
)


class _File(NamedTuple):
    config: str
    boot: int
    export: Export
    suite: Suite


def read_suites(configs: dict[str, list[Export]], warnings: list[str]) -> Dataset:
    read = {config: [(export, _read(export)) for export in exports] for config, exports in configs.items()}
    # Two configs may well be two builds of one program, under different names.
    ambiguous = {name for held in read.values() for name in clashing_names(suite for _, suite in held)}
    for _, suite in (each for held in read.values() for each in held):
        suite.ambiguous = ambiguous
    files = [file for config, held in read.items() for file in _files(config, held, warnings)]
    warnings += _unlike_conditions(files)
    if any(file.boot > 1 for file in files):
        warnings.append(_BOOTS_ASSUMED)
    name = " + ".join(configs)
    warnings = [printable(text) for text in dict.fromkeys(warnings)]
    return Dataset(name, _samples(files, name), list(configs), next(iter(configs)), warnings=warnings)


def _files(config: str, suites: list[tuple[Export, Suite]], warnings: list[str]) -> list[_File]:
    """As with DiskSpd, a file joins the first boot that has none of its benchmarks."""
    files: list[_File] = []
    boots: list[set[str]] = []
    for export, suite in suites:
        warnings += suite.notes
        for what, names in {"were skipped": suite.skipped, "failed": suite.failures}.items():
            if names:
                warnings.append(f"{export.path}: these {what}, and give no number: {', '.join(names)}")
        # A copy that counted as a boot would narrow the interval.
        if twin := next((file for file in files if file.suite.benchmarks == suite.benchmarks), None):
            warnings.append(f"{export.path} repeats the results of {twin.export.path}: they count once")
            continue
        named = suite.named()
        boot = next((at for at, taken in enumerate(boots) if taken.isdisjoint(named)), len(boots))
        if boot == len(boots):
            boots.append(set())
        boots[boot].update(named)
        files.append(_File(config, boot + 1, export, suite))
    return files


def _read(export: Export) -> Suite:
    form = FORMATS[export.tool]
    try:
        suite = form.read(export.text())
    except UnreadableError as error:
        problem = f"{export.path}: not read as a result of {form.title}: {error}."
        raise InputError(printable(problem)) from error
    # Such a boot would leave no trace, and its config would be judged by the others.
    if not suite.measured:
        problem = f"{export.path}: every benchmark failed: {', '.join(suite.failures)}."
        raise InputError(printable(f"{problem} Run them again, or move the file away."))
    return suite


def _unlike_conditions(files: list[_File]) -> Iterator[str]:
    for condition in dict.fromkeys(name for file in files for name in file.suite.conditions):
        first, *others = (file for file in files if condition in file.suite.conditions)
        if other := next((file for file in others if _differ(condition, first, file)), None):
            yield f"{_difference(condition, first, other)}, which can change the results"
    firsts: dict[str, _File] = {}
    for file in (file for file in files if "CPU" in file.suite.conditions):
        if _differ("CPU", first := firsts.setdefault(file.config, file), file):
            problem = f"{_difference('CPU', first, file)}, so the two are not boots of one machine."
            raise InputError(printable(f"{problem} Keep each machine's results in folders of their own."))


def _differ(condition: str, one: _File, other: _File) -> bool:
    return one.suite.conditions[condition] != other.suite.conditions[condition]


def _difference(condition: str, one: _File, other: _File) -> str:
    first, second = (f"{file.suite.conditions[condition]!r} in {file.export.path}" for file in (one, other))
    return f"the {condition} is {first} but {second}"


def _samples(files: list[_File], name: str) -> pl.DataFrame:
    rows = []
    firsts: dict[str, tuple[Measure, _File]] = {}
    for file in files:
        for benchmark, measures in file.suite.measured.items():
            primary, first = firsts.setdefault(benchmark, (next(iter(measures)), file))
            if first.export.tool != file.export.tool or primary not in measures:
                problem = f"{first.export.path} and {file.export.path} measure {benchmark} in different ways."
                raise InputError(printable(f"{problem} Compare results of one tool, with the same options."))
            rows += [
                (file.config, file.boot, benchmark, *measure, measure == primary, value)
                for measure, values in measures.items()
                for value in values
            ]
    columns = ("config", "round", "workload", "metric", "unit", "better", "primary", "value")
    computers = {file.suite.conditions.get("computer") for file in files} - {None}
    start = min((file.suite.time for file in files if file.suite.time), default=None)
    samples = pl.DataFrame(rows, {column: SAMPLE_SCHEMA[column] for column in columns}, orient="row")
    return numbered_runs(
        samples.with_columns(
            sweep=pl.lit(name),
            time=pl.lit(start, SAMPLE_SCHEMA["time"]),
            host=pl.lit(computers.pop() if len(computers) == 1 else UNNAMED_HOST),
            # Nothing says that the configs took turns, so their boots are not paired.
            group="config",
            simulated=False,
        )
    )
