"""Ending a host's sweep before its plan does: to keep the budget, or because it is precise enough."""

from collections.abc import Sequence
from statistics import median

from bootmatrix.axes.config import Config
from bootmatrix.experiment.plan import Pace
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import is_abandoned
from bootmatrix.sweep.preparation import store_record
from bootmatrix.util.durations import duration
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import uptime


def review(assignment: Assignment) -> None:
    """Drops the boots that the budget or the precision rules out. It never adds any."""
    before = assignment.record.model_copy(deep=True)
    if assignment.plan.limits and assignment.plan.limits.precision and _is_between_rounds(assignment):
        _settle(assignment, assignment.plan.limits.precision)
    if assignment.deadline is not None and assignment.plan.pace:
        _keep_budget(
            assignment, _pace_so_far(assignment, assignment.plan.pace), assignment.deadline - uptime()
        )
    if assignment.record != before:
        store_record(assignment)


def _is_between_rounds(assignment: Assignment) -> bool:
    plan, pending = assignment.plan, assignment.pending
    # An extension has a fixed number of rounds.
    if plan.extension_of(pending[0] if pending else len(plan.boots)):
        return False
    if not pending:
        return not assignment.record.dropped
    done, next_round = plan.boots[: pending[0] - 1], plan.boots[pending[0] - 1].round
    return bool(done) and plan.least_rounds <= done[-1].round < next_round


def _settle(assignment: Assignment, precision: float) -> None:
    # Only here, since each step of a sweep is a new process and these take a second to load.
    from bootmatrix.analysis.statistics import half_widths
    from bootmatrix.results.sweep_reader import read_host_samples

    record = assignment.record
    samples = read_host_samples(assignment.folder, record.host)
    configs = [name for name in assignment.configs if not is_abandoned(assignment, name)]
    kept = samples.filter(samples["config"].is_in(configs))
    widths = dict(half_widths(kept, configs, assignment.baseline)["workload", "width"].iter_rows())
    rounds = assignment.plan.boots[assignment.pending[0] - 2 if assignment.pending else -1].round
    record.settled = {name: rounds for name, width in widths.items() if width <= precision} | record.settled
    wide = sorted(widths.keys() - record.settled.keys())
    if not wide:
        _drop(assignment, [each for each in assignment.pending if not assignment.plan.extension_of(each)])
    elif not assignment.pending:
        record.shortfall = (
            f"{', '.join(wide)} did not reach ±{100 * precision:g}% in {rounds} rounds, the most allowed"
        )


def _pace_so_far(assignment: Assignment, planned: Pace) -> Pace:
    if not assignment.boot_seconds:
        return planned
    reboot = median(assignment.reboot_seconds)
    measuring = median(assignment.boot_seconds) - reboot
    return planned.model_copy(update={"reboot_seconds": reboot, "measuring_seconds": measuring})


def _keep_budget(assignment: Assignment, pace: Pace, seconds_left: float) -> None:
    """A round begins only if it fits, and with it as many rounds of the groups still to come."""
    plan = assignment.plan
    while assignment.pending:
        first = plan.boots[assignment.pending[0] - 1]
        due = [plan.boots[number - 1] for number in assignment.pending]
        needed = [boot for boot in due if boot.round <= first.round]
        present = assignment.configs.get(assignment.last_booted or "", Config())
        switching = pace.switching_seconds(present, (assignment.configs[boot.config] for boot in needed))
        # A round that is under way is finished as far as it fits.
        is_begun = assignment.pending[0] > 1 and plan.boots[assignment.pending[0] - 2].round == first.round
        if pace.safe_seconds(1 if is_begun and not plan.groups else len(needed), switching) <= seconds_left:
            return
        if first.round in (1, *(min(boot.round for boot in each.boots) for each in plan.extensions)):
            raise BootmatrixError(
                f"the rest of its first round does not fit the {duration(max(seconds_left, 0))} "
                "that are left of the budget. Raise `budget`"
            )
        group = plan.groups.get(first.config)
        pairs = zip(assignment.pending, due, strict=True)
        _drop(assignment, [number for number, boot in pairs if plan.groups.get(boot.config) == group])
        assignment.record.shortfall = (
            f"stopped {'in' if is_begun else 'before'} round {first.round} of {due[-1].round}, "
            "to be home within the budget"
        )


def _drop(assignment: Assignment, numbers: Sequence[int]) -> None:
    dropped = {*assignment.record.dropped, *numbers}
    assignment.record.dropped = sorted(dropped)
    assignment.pending = [number for number in assignment.pending if number not in dropped]
