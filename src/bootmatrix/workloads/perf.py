"""A workload's untimed runs under perf: one that counts events, and one that samples stacks."""

import math
import re
from collections import Counter
from dataclasses import replace
from statistics import fmean, geometric_mean, median

from bootmatrix.host.shell import Shell, last_words
from bootmatrix.targets.interface import WorkloadError
from bootmatrix.targets.linux.shell import workload_script
from bootmatrix.util.textfile import MIB
from bootmatrix.workloads.measure import (
    Job,
    Measured,
    Run,
    StateReading,
    read_samples,
    require_success,
    run_job,
    stated_work,
)
from bootmatrix.workloads.record import PerfRecord, WorkloadRecord

MOST_BYTES = MIB - 4096
"""The stacks of one workload in one boot take at most this, which leaves room for its line in the journal."""
_MOST_SAMPLES = 100_000
_SLOWDOWN = 3
"""A run under perf may take this many times its usual limit."""
_SLOW_WARM_UP = 1.2

_EVENTS = {
    "raw_syscalls:sys_enter": "syscalls",
    "irq:irq_handler_entry": "interrupts",
    "kvm:kvm_exit": "vm_exits",
    "kvm:kvm_userspace_exit": "vm_exits_to_user",
}
# A hybrid CPU has a line for each kind of core, as in cpu_atom/cycles/.
_COUNT = re.compile(r"^(\d+)(?:\.\d+)?,[^,]*,(?:\w+/)?([\w:-]+)", re.M)
_STACK = re.compile(r"^(\d+) (\d+) (.+)$", re.M)
_IDLE = re.compile(
    r"swapper.*;(intel_idle|\w*safe_halt|mwait_idle|default_idle|poll_idle|cpu_idle_poll|cpuidle_enter_state"
    r"|acpi_idle_|acpi_processor_ffh_cstate|io_idle)[^;]*"
)


def before_perf(measured: Measured, job: Job) -> PerfRecord:
    """Keeps what the runs under perf must be set against. perf slows them, so their own time will not do."""
    warm_up, *timed = measured.runs
    longest = max(run.seconds for run in timed)
    has_parts = job.description.costs == "totals" or bool(job.description.format_for(job.options))
    record = PerfRecord(
        cause="the boot ended before its runs under perf",
        run_seconds=median(run.seconds for run in timed),
        busy_cpus=fmean((run.usage.cpu_seconds or 0) / run.seconds for run in timed if run.seconds)
        if longest
        else 0,
        has_parts=has_parts and len(measured.record.samples) > 1,
        # The files of the timed runs are gone by then, since they would be in the way of later workloads.
        warms_up=measured.transcript.of_the_runs.left_files and warm_up.seconds > _SLOW_WARM_UP * longest,
    )
    try:
        record.unit_seconds = geometric_mean(run.seconds / _work(run, job) for run in timed)
    except WorkloadError as error:
        record.cause = str(error)
    return record


def under_perf(job: Job, record: PerfRecord) -> Job:
    perf = workload_script(
        "perf",
        first_run=int(not record.warms_up),
        most_samples=_MOST_SAMPLES,
        run_seconds=math.ceil(record.run_seconds),
    )
    return replace(
        job,
        runs=2,
        options=job.options | {"artifacts": []} if job.artifacts else job.options,
        slowdown=_SLOWDOWN,
        prelude=workload_script("perf_find") + perf,
    )


def run_under_perf(shell: Shell, job: Job, record: PerfRecord) -> tuple[Counter[str], list[StateReading]]:
    """Takes a job of `under_perf` and fills in the record.

    Returns the microseconds by stack, and the machine's states for the caller.
    """
    transcript = run_job(shell, job)
    runs, closing = transcript.runs(), transcript.closing
    try:
        for run in runs:
            require_success(run, job)
        counted, sampled = runs[-2:]
        record.counted_work, record.sampled_work = _work(counted, job), _work(sampled, job)
    except WorkloadError as error:
        raise WorkloadError(f"under perf, {error}") from error
    record.cause, record.sampled_seconds = "", sampled.seconds
    record.events, record.sampled_event = read_counts(closing["counts"]), closing["sampled"]
    if "syscalls" not in record.events:
        record.problems.append(
            "system calls were not counted, since the kernel lacks the tracepoint raw_syscalls:sys_enter"
        )
    record.samples, stacks = read_stacks(closing["stacks"], record.sampled_event, sampled)
    if problem := _why_useless(stacks, closing["errors"]):
        record.problems.append(f"there is no profile, since {problem}")
        stacks.clear()
    return stacks, transcript.states


def read_counts(text: str) -> dict[str, int]:
    """Reads `perf stat -x ,`. An event that is not supported or was not counted has no number there."""
    counts: dict[str, int] = {}
    for count, event in _COUNT.findall(text):
        plain = event.partition(":")[0].replace("-", "_").lower()
        name = "interrupts" if plain == "irq_vectors" else _EVENTS.get(event, plain)
        counts[name] = counts.get(name, 0) + int(count)
    # Where other tracepoints work, KVM's are absent only if it is not loaded.
    return counts | {"vm_exits": counts.get("vm_exits", 0)} if "syscalls" in counts else counts


def read_stacks(text: str, event: str, run: Run) -> tuple[int, Counter[str]]:
    samples, weights = 0, Counter[str]()
    for count, weight, stack in _STACK.findall(text):
        if not _IDLE.fullmatch(stack):
            samples += int(count)
            weights[stack] += int(weight)
    # The timer's weights are nanoseconds. Cycles are no time, since a config can change the clock.
    scale = 1e-3 if event == "cpu-clock" else 1e6 * (run.usage.cpu_seconds or 0) / (weights.total() or 1)
    return samples, +Counter({stack: round(weight * scale) for stack, weight in weights.items()})


def folded(stacks: Counter[str]) -> str:
    """Returns text that fits the limit. The rarest stacks lose their callers first, and then their names."""
    for cut in ("[callers left out];{}", "[rare symbols]"):
        kept, room = Counter[str](), MOST_BYTES // 2
        if len(_as_text(stacks).encode()) > MOST_BYTES:
            for stack, time in stacks.most_common():
                room -= len(f"{stack} {time}\n".encode())
                kept[stack if room > 0 else cut.format(stack.rpartition(";")[2])] += time
            stacks = kept
    return _as_text(stacks)


def _as_text(stacks: Counter[str]) -> str:
    return "".join(f"{stack} {time}\n" for stack, time in sorted(stacks.items()))


def _why_useless(stacks: Counter[str], errors: str) -> str:
    if not stacks:
        return f"perf gave no samples of work: {last_words(errors) if errors else 'the run is too short'}"
    in_kernel = {stack.rpartition(";")[2] for stack in stacks if stack.endswith("_[k]")}
    if in_kernel == {"[unknown]_[k]"}:
        return "the kernel hides its symbols. It needs CONFIG_KALLSYMS, and kernel.kptr_restrict below 2"
    return ""


def _work(run: Run, job: Job) -> float:
    """A run of a fixed time does less under a slower config, so a run is no unit of work."""
    if run.seconds <= 0:
        raise WorkloadError("a run was too short to time")
    if job.description.work:
        return stated_work(job.description.work, run)
    record = WorkloadRecord(outcome="ok")
    read_samples(record, [run], job)
    metrics = record.metrics or job.description.metrics_for(job.options)
    name, better = next((name, metric.better) for name, metric in metrics.items() if metric.primary)
    if not 0 < (value := record.samples[name][0]) < math.inf:
        raise WorkloadError(f"{run.label} did no work")
    return run.seconds * value if better == "higher" else run.seconds / value
