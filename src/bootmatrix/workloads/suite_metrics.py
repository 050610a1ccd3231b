"""The metrics of a workload with a `format`: one for each benchmark, and their geometric mean."""

from collections.abc import Iterable
from statistics import geometric_mean

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.util.quoting import printable
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.formats import FORMATS
from bootmatrix.workloads.record import MetricRecord, WorkloadRecord

GEOMEAN = "geomean"
_MOST_LISTED = 5


def read_suite(form: str, outputs: dict[str, str], record: WorkloadRecord) -> None:
    """Takes each timed run's output by its label. What can be read is in the record even if this raises."""
    for number, (label, output) in enumerate(outputs.items()):
        try:
            suite = FORMATS[form].read(output)
        except UnreadableError as error:
            problem = f"cannot read the results of {FORMATS[form].title} from {label}: {error}"
            raise WorkloadError(printable(problem)) from error
        failures, measured = suite.failures, suite.measured
        if number and not failures and measured.keys() != record.samples.keys():
            others = _listed(measured.keys() ^ record.samples.keys())
            raise WorkloadError(f"{label} and the run before it differ in their benchmarks: {others}")
        for name, measures in measured.items():
            measure, values = next(iter(measures.items()))
            if min(values) <= 0:
                failures.append(f"{name} (it gave 0, so give it more to do)")
                continue
            record.metrics[name] = MetricRecord(unit=measure.unit, better=measure.better)
            # The runs of a boot are averaged in the same way.
            record.samples.setdefault(name, []).append(_mean(values))
        record.notes = [f"these were skipped: {_listed(suite.skipped)}"] * bool(suite.skipped)
        if failures:
            raise WorkloadError(
                f"in {label}, these failed: {_listed(failures)}. Mend them, or leave them out"
            )
    _add_primary(record)


def _add_primary(record: WorkloadRecord) -> None:
    first = next(iter(record.metrics.values()))
    alike = [record.samples[name] for name, metric in record.metrics.items() if metric == first]
    if len(alike) > 1 and GEOMEAN not in record.samples:
        record.metrics = {GEOMEAN: (first := first.model_copy())} | record.metrics
        record.samples = {GEOMEAN: list(map(_mean, zip(*alike, strict=True)))} | record.samples
    first.primary = True


def hold_to(first: WorkloadRecord, record: WorkloadRecord) -> None:
    """A mean over other benchmarks than in the host's first boot would pose as a change in speed."""
    if others := (first.metrics.keys() ^ record.metrics.keys()) - {GEOMEAN}:
        record.metrics.pop(GEOMEAN, None)
        record.samples.pop(GEOMEAN, None)
        record.problems.append(
            f"it has no {GEOMEAN}, since it differs from the first boot in {_listed(others)}"
        )


def _mean(values: Iterable[float]) -> float:
    """The logarithm leaves an error in the last digits, even of a single value."""
    return float(f"{geometric_mean(values):.12g}")


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - _MOST_LISTED} more" * (len(ordered) > _MOST_LISTED)
    return printable(", ".join(ordered[:_MOST_LISTED])) + more
