"""Measuring one workload in one boot."""

import re
import time
from dataclasses import dataclass, field

from bootmatrix.host.shell import Shell, last_words
from bootmatrix.targets.interface import WorkloadError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.tool_output import UnreadableError, by_json_path, by_pattern
from bootmatrix.workloads.costs import costs_for
from bootmatrix.workloads.description import Metric, Reading
from bootmatrix.workloads.harness import MOST_OUTPUT, Job, Run, StateReading, run_job
from bootmatrix.workloads.parsers import PARSERS
from bootmatrix.workloads.record import WorkloadRecord

__all__ = ["Job", "Measured", "measure"]

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_THREADS = re.compile(r"^threads: ([0-9]{1,6})$", re.M)


@dataclass(frozen=True)
class Measured:
    record: WorkloadRecord
    """The caller fills in `tool_version` and `output`."""
    output: str
    """What each run printed, under a heading."""
    states: list[StateReading] = field(default_factory=list)
    """What the job's `state_script` printed, for the caller to judge."""


def measure(shell: Shell, job: Job) -> Measured:
    """A failure is recorded, with no samples at all. Only a lost connection is raised."""
    started = time.monotonic()
    output, states = "", []
    try:
        transcript = run_job(shell, job)
        # A reply that cannot be split into runs is kept as it came.
        output, states = transcript.text, transcript.states
        runs = transcript.runs()
        output = "".join(map(_with_heading, runs))
        threads = _THREADS.search(runs[-1].output)
        record = WorkloadRecord(
            outcome="ok",
            samples=read_samples(runs, job),
            costs=read_costs(runs, job),
            threads=int(threads[1]) if threads else None,
            throttled=transcript.throttled,
            timers=transcript.timers,
        )
    except WorkloadError as error:
        record = WorkloadRecord(outcome="failed", cause=str(error))
    record.seconds = round(time.monotonic() - started, 3)
    return Measured(record, output, states)


def read_samples(runs: list[Run], job: Job) -> dict[str, list[float]]:
    for run in runs:
        _require_success(run, job)
    if [run.number for run in runs] != list(range(job.runs + 1)):
        raise WorkloadError(f"the host reported {len(runs) - 1} timed runs, and {job.runs} were planned")
    metrics = job.description.metrics_for(job.options)
    if not metrics:
        raise WorkloadError("its options leave it no metric. Change them, or the role's `only_if`")
    return {
        name: [_read(name, metric, run) for run in runs[1:]]
        for name, metric in metrics.items()
        if not metric.optional or all(re.search(metric.pattern or "", _plain(run), re.M) for run in runs[1:])
    }


def read_costs(runs: list[Run], job: Job) -> dict[str, list[float]]:
    timed = [(run.usage, _work(job.description.work, run)) for run in runs[1:]]
    costs = {}
    for name, cost in costs_for(job.description, job.options).items():
        values = [value for usage, work in timed if (value := cost.of(usage, work)) is not None]
        if len(values) == len(timed):
            costs[name] = values
    return costs


def _work(work: Reading | None, run: Run) -> float:
    if work is None:
        return 1
    try:
        if (amount := _number(work, _plain(run))) <= 0:
            raise UnreadableError(f"it is {amount:g}")
    except UnreadableError as error:
        raise WorkloadError(f"cannot read the amount of work from {run.label}: {error}") from error
    return amount


def _with_heading(run: Run) -> str:
    ending = "" if run.output.endswith("\n") or not run.output else "\n"
    heading = f"=== {run.label}: exit status {run.status}, {run.seconds:.6f} s ==="
    return f"{heading}\n{run.output}{ending}--- the host spent: {run.usage}\n"


def _plain(run: Run) -> str:
    return _COLOUR.sub("", run.output)


def _require_success(run: Run, job: Job) -> None:
    if run.overran(job.time_limit):
        raise WorkloadError(
            f"{run.label} was ended at its time limit of {job.time_limit:g} s. "
            "Give the workload less to do, or a higher `time_limit`"
        )
    if len(run.output) > MOST_OUTPUT:
        raise WorkloadError(
            f"{run.label} printed more than {MOST_OUTPUT:,} characters. Make the role's script print less"
        )
    output = _plain(run)
    for known in job.description.errors:
        if match := re.search(known.pattern, output, re.M):
            line = output[output.rfind("\n", 0, match.start()) + 1 :].lstrip().partition("\n")[0]
            cause = f"{last_words(line).rstrip('.,')}. {known.remedy}" if known.remedy else last_words(line)
            raise WorkloadError(f"{run.label} reported a failure: {cause}")
    if run.status:
        raise WorkloadError(f"{run.label} ended with exit status {run.status}: {last_words(output)}")


def _read(name: str, metric: Metric, run: Run) -> float:
    try:
        value = run.seconds if metric.run_time else _number(metric, _plain(run))
        if (metric.per_second or metric.run_time) and run.seconds <= 0:
            raise UnreadableError("the run was too short to time")
    except UnreadableError as error:
        raise WorkloadError(f"cannot read {printable(quoted(name))} from {run.label}: {error}") from error
    return value / run.seconds if metric.per_second else value


def _number(reading: Reading, output: str) -> float:
    if reading.pattern is not None:
        return by_pattern(reading.pattern, output)
    if reading.json_path is not None:
        return by_json_path(reading.json_path, output)
    return PARSERS[str(reading.parser)](output)
