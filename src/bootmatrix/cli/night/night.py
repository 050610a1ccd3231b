"""One night from start to end. Whatever goes wrong in it, the summary is posted."""

import contextlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bootmatrix.cli.night import review, webhook
from bootmatrix.cli.night.announced import Announced
from bootmatrix.cli.night.child import Child, running, stop_requests
from bootmatrix.cli.night.deadline import Deadline, read_deadline
from bootmatrix.cli.night.lock import night_lock
from bootmatrix.cli.night.summary import Summary
from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder, free_paths
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.processes import uptime
from bootmatrix.workloads.catalog import default_catalog

_STOPPED = 130


@dataclass(frozen=True)
class Order:
    experiment: str
    results: str
    deadline: str | None
    way_home_minutes: float
    run_options: Sequence[str] = ()
    """The rest of the command line of `bootmatrix run`."""


def run_night(order: Order, environment: Mapping[str, str]) -> int:
    """Returns the exit status."""
    hook = webhook.read_webhook(environment)
    for_the_sweep = {name: value for name, value in environment.items() if name != webhook.VARIABLE}
    # The lock and a late sweep outlast the post, so that the team hears in time of hosts that are not home.
    with stop_requests() as is_stopped, contextlib.ExitStack() as held:
        night = _Night(order, for_the_sweep, is_stopped, held)
        with night.step("the night could not start", may_be_bad_input=True):
            night.work()
        night.tell(hook)
        return _STOPPED if is_stopped() else night.status


class _Night:
    def __init__(
        self,
        order: Order,
        environment: Mapping[str, str],
        is_stopped: Callable[[], bool],
        held: contextlib.ExitStack,
    ) -> None:
        self._order = order
        self._environment = environment
        self._is_stopped = is_stopped
        self._held = held
        self._summary = Summary(order.experiment)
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
        order, summary, now = self._order, self._summary, datetime.now(UTC)
        deadline = read_deadline(order.deadline, order.way_home_minutes, now)
        # From here on the clock may be set without moving the deadline.
        stop_at = uptime() + (deadline.stop_at - now).total_seconds() if deadline.stop_at else None
        file = find_experiment(order.experiment, Path.cwd())
        summary.experiment = load_experiment(file, default_catalog(file)).name
        self._sweeps_folder = Path(order.results).expanduser().absolute() / summary.experiment
        lock = self._held.enter_context(night_lock(self._sweeps_folder))
        folder = SweepFolder(next(free_paths(self._sweeps_folder, now)))
        with self.step("the sweep did not run", may_be_bad_input=True):
            self._sweep(file, folder, deadline, stop_at, lock)
        has_record = (folder.path / MANIFEST).exists()
        if has_record:
            with self.step("the sweep's record is unreadable"):
                review.count_boots(folder, summary)
        with self.step("InfluxDB is not up to date"):
            review.push(self._sweeps_folder, self._environment, summary)
        if has_record:
            with self.step("no report"):
                review.report(folder, summary)
        with self.step("no search for steps"):
            self._announced = review.look_for_steps(self._sweeps_folder, summary)

    def tell(self, hook: webhook.Webhook | None) -> None:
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
            running([*command, *self._order.run_options], self._environment, lock)
        )
        if child.wait(stop_at, unless=self._is_stopped):
            self._explain_ending(child, folder)
        else:
            self._stop(child, deadline)

    def _explain_ending(self, child: Child, folder: SweepFolder) -> None:
        """A sweep that reached its report needs none of this: its record says what it lacks."""
        if child.status == 0 or (child.status == 1 and folder.report_file.exists()):
            return
        cause = f"{child.last_words()} (exit status {child.status})"
        if not (folder.path / MANIFEST).exists():
            raise (InputError if child.status == InputError.exit_status else BootmatrixError)(cause)
        self._summary.problems.append(f"the sweep ended early: {cause}")

    def _stop(self, child: Child, deadline: Deadline) -> None:
        why = "on request" if self._is_stopped() else f"for the deadline, {deadline.home_by:%H:%M}"
        self._summary.problems.append(f"the sweep was stopped {why}")
        child.send_home()
        if not child.wait(uptime() + deadline.way_home.total_seconds()):
            self._summary.problems.append("the sweep is still sending hosts home. Raise --way-home")
