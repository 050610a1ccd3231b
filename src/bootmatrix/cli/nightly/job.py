"""The steps of the nightly job. Whatever goes wrong in them, the summary is posted."""

import contextlib
import fcntl
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.failures import NO_WORK
from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.analysis.model import Geomean
from bootmatrix.cli.nightly.announced import Announced
from bootmatrix.cli.nightly.deadline import Deadline, read_deadline
from bootmatrix.cli.nightly.summary import WEBHOOK_VARIABLE, Summary, Webhook, read_webhook
from bootmatrix.cli.nightly.sweep_process import SweepProcess, running, stop_requests
from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.outputs import phrases
from bootmatrix.outputs.changes_text import describe
from bootmatrix.outputs.hosts import HostResults, split_by_host
from bootmatrix.outputs.influx.push import push_new
from bootmatrix.outputs.report.page import write_report
from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder, find_sweeps, free_paths
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.remarks import in_short
from bootmatrix.results.sources import load_history, load_sources
from bootmatrix.results.sweep_reader import read_sweep
from bootmatrix.sweep.disk_space import is_full
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.processes import uptime
from bootmatrix.workloads.catalog import default_catalog

_STOPPED = 130


@dataclass(frozen=True)
class NightlyOptions:
    experiment: str
    results: str
    deadline: str | None
    way_home_minutes: float
    run_options: Sequence[str] = ()
    """The rest of the command line of `bootmatrix run`."""


def run_nightly(options: NightlyOptions, environment: Mapping[str, str]) -> int:
    """Runs the whole job and returns its exit status."""
    hook = read_webhook(environment)
    for_the_sweep = {name: value for name, value in environment.items() if name != WEBHOOK_VARIABLE}
    # The lock and a late sweep outlast the post, so that the team hears in time of hosts that are not home.
    with stop_requests() as is_stopped, contextlib.ExitStack() as held:
        job = _Job(options, for_the_sweep, is_stopped, held)
        with job.step("the night could not start", may_be_bad_input=True):
            job.work()
        job.announce(hook)
        return _STOPPED if is_stopped() else job.status


class _Job:
    def __init__(
        self,
        options: NightlyOptions,
        environment: Mapping[str, str],
        is_stopped: Callable[[], bool],
        held: contextlib.ExitStack,
    ) -> None:
        self._options = options
        self._environment = environment
        self._is_stopped = is_stopped
        self._held = held
        self._summary = Summary(options.experiment)
        self._sweeps_folder = Path()
        self._announced: Announced | None = None
        self._had_bad_input = False

    @property
    def status(self) -> int:
        return InputError.exit_status if self._had_bad_input else int(bool(self._summary.problems))

    @contextlib.contextmanager
    def step(self, failure: str, may_be_bad_input: bool = False) -> Iterator[None]:
        try:
            yield
        except (BootmatrixError, OSError) as error:
            self._had_bad_input |= may_be_bad_input and isinstance(error, InputError)
            self._summary.problems.append(f"{failure}: {error}")
        # Not Exception: a panic in polars is none. Signals raise nothing during a night.
        except BaseException as error:
            traceback.print_exc()
            self._summary.problems.append(f"{failure}: an unexpected {type(error).__name__}; see the log")

    def work(self) -> None:
        options, summary, now = self._options, self._summary, datetime.now(UTC)
        deadline = read_deadline(options.deadline, options.way_home_minutes, now)
        # From here on the clock may be set without moving the deadline.
        stop_at = uptime() + (deadline.stop_at - now).total_seconds() if deadline.stop_at else None
        file = find_experiment(options.experiment, Path.cwd())
        summary.experiment = load_experiment(file, default_catalog(file)).name
        self._sweeps_folder = Path(options.results).expanduser().absolute() / summary.experiment
        lock = self._held.enter_context(_lock(self._sweeps_folder))
        folder = SweepFolder(next(free_paths(self._sweeps_folder, now)))
        with self.step("the sweep did not run", may_be_bad_input=True):
            self._sweep(file, folder, deadline, stop_at, lock)
        has_record = (folder.path / MANIFEST).exists()
        if has_record:
            with self.step("the sweep's record is unreadable"):
                _count_boots(folder, summary)
        with self.step("InfluxDB is not up to date"):
            if self._environment.get("INFLUX_URL") and find_sweeps(self._sweeps_folder):
                summary.notes.append(push_new(self._sweeps_folder, self._environment))
        if has_record:
            with self.step("no report"):
                _report(folder, summary)
        with self.step("no search for steps"):
            self._announced = look_for_steps(self._sweeps_folder, summary)

    def announce(self, hook: Webhook | None) -> None:
        """Without a webhook, standard output is the announcement."""
        with contextlib.suppress(OSError):
            print(self._summary.as_text(), flush=True)
        if hook:
            hook.post(self._summary.as_chat())
        if self._announced:
            self._announced.write(self._sweeps_folder)

    def _sweep(
        self, experiment: Path, folder: SweepFolder, deadline: Deadline, stop_at: float | None, lock: int
    ) -> None:
        if stop_at is not None and stop_at <= uptime():
            raise BootmatrixError(
                f"too little time is left before the deadline, {deadline.home_by:%F %R}. "
                "Start earlier, or lower --way-home, the minutes that are kept for the hosts to come home."
            )
        if self._is_stopped():
            raise BootmatrixError("the night was told to stop")
        where = [f"--results={self._sweeps_folder.parent}", f"--sweep-id={folder.path.name}"]
        command = [sys.executable, "-P", "-m", "bootmatrix", "run", str(experiment), *where]
        child = self._held.enter_context(
            running([*command, *self._options.run_options], self._environment, lock)
        )
        if child.wait(stop_at, unless=self._is_stopped):
            self._explain_ending(child, folder)
        else:
            self._stop(child, deadline)

    def _explain_ending(self, child: SweepProcess, folder: SweepFolder) -> None:
        """Says why the sweep failed. One that reached its report has its faults in its record."""
        if child.status == 0 or (child.status == 1 and folder.report_file.exists()):
            return
        cause = f"{child.last_error()} (exit status {child.status})"
        if not (folder.path / MANIFEST).exists():
            raise (InputError if child.status == InputError.exit_status else BootmatrixError)(cause)
        self._summary.problems.append(f"the sweep ended early: {cause}")

    def _stop(self, child: SweepProcess, deadline: Deadline) -> None:
        why = "on request" if self._is_stopped() else f"for the deadline, {deadline.home_by:%H:%M}"
        self._summary.problems.append(f"the sweep was stopped {why}")
        child.send_home()
        if not child.wait(uptime() + deadline.way_home.total_seconds()):
            self._summary.problems.append("the sweep is still sending hosts home. Raise --way-home")


_LOCK_FILE = ".nightly.lock"


@contextmanager
def _lock(sweeps_folder: Path) -> Iterator[int]:
    """Lets one job run at a time. A child that inherits the descriptor holds the lock if we are killed."""
    try:
        sweeps_folder.mkdir(parents=True, exist_ok=True)
        file = (sweeps_folder / _LOCK_FILE).open("a")
    except OSError as error:
        message = f"cannot write results in {sweeps_folder}: {error.strerror}. Choose another folder."
        raise (BootmatrixError if is_full(error) else InputError)(message) from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BootmatrixError(
                f"an earlier night is still running in {sweeps_folder}, so this one was left out. "
                "Wait for it or stop it; --deadline ends a night in time."
            ) from None
        yield file.fileno()


def _count_boots(folder: SweepFolder, summary: Summary) -> None:
    dataset = read_sweep(folder)
    [sweep] = dataset.sweeps
    summary.remarks += map(str, [*dataset.exclusions, *dataset.notes])
    planned = sum(map(sweep.boots_due, sweep.hosts))
    planned -= sum(not boot.applies for boot in sweep.boots)
    good = sum(boot.outcome == "ok" for boot in sweep.boots)
    summary.tally = f"{good} of {planned} boots ok on {phrases.count(len(sweep.hosts), 'host')}"
    # First, since this is the one that somebody must act on before the day's work.
    if away := [name for name, host in sweep.hosts.items() if host.away]:
        summary.problems.insert(0, f"NOT HOME (see bootmatrix restore): {', '.join(away)}")
    summary.problems += [*sweep_gaps(folder), *sweep.curation.problems]


def _report(folder: SweepFolder, summary: Summary) -> None:
    dataset = load_sources([folder.path])
    analysis = compare(dataset)
    summary.results += [_host_line(results) for results in split_by_host(analysis) if results.overall]
    # The record's own gaps are among the problems already, but it takes a result of zero for a success.
    summary.problems += [f"{one.host}: {one}" for one in analysis.failures if one.cause == NO_WORK]
    write_report(dataset, analysis, folder.report_file)
    summary.notes.append(f"Report: {folder.report_file}")


def look_for_steps(sweeps_folder: Path, summary: Summary) -> Announced | None:
    """Returns the record to write once the summary has been delivered."""
    if not find_sweeps(sweeps_folder):
        return None
    announced = Announced.read(sweeps_folder)
    sweeps = load_history([sweeps_folder])
    summary.problems += [note for each in sweeps for sweep in each.sweeps for note in sweep.unreadable]
    if excluded := [one for each in sweeps for one in each.exclusions]:
        summary.remarks.append(f"In the search for steps: {in_short(excluded)}")
    news = announced.record_new(find_changes(sweeps), [sweep.time for sweep in sweeps if sweep.time])
    # The chat message has room for only a few.
    news.sort(
        key=lambda change: (change.ratio > 1, not change.primary, min(change.ratio, 1 / (change.ratio or 1)))
    )
    summary.steps += map(describe, news)
    return announced


def _host_line(results: HostResults) -> str:
    means = ", ".join(_mean(one, one.config in results.host.no_effect) for one in results.overall)
    return f"{results.host.name}{' (guest)' * results.host.simulated}, against {results.baseline}: {means}"


def _mean(mean: Geomean, has_no_effect: bool) -> str:
    remarks = [
        phrases.interval(mean),
        mean.reason,
        phrases.lacks(mean),
        "no effect on this host" * has_no_effect,
    ]
    remarks += ["see the report's warnings"] if mean.warnings else []
    detail = "; ".join(filter(None, remarks))
    return " ".join([mean.config, *phrases.result(mean), *([f"({detail})"] if detail else [])])
