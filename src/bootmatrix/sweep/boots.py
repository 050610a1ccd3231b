"""One boot of a sweep, from arming to its line in the journal."""

from bootmatrix.host.claims import ClaimError, under_claim
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import GIVEN_UP
from bootmatrix.results.records import BootRecord
from bootmatrix.sweep import disk_space
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.progress import expected_end
from bootmatrix.sweep.sameness import require_same_files
from bootmatrix.sweep.timings import reboot_seconds
from bootmatrix.sweep.trial import boot_and_prove, new_trial
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.record import WorkloadRecord

_MOST_FAILURES = 2


def begin_boot(assignment: Assignment, host: Host, number: int) -> list[str]:
    """Boot and prove the config. Returns the workloads to run in it: none without proof."""
    # Ansible can merge the looped includes of several hosts, and so reorder one host's steps.
    if assignment.pending[:1] != [number] or assignment.visit is None:
        raise BootmatrixError(f"boot {number} came out of the planned order, which would undo the shuffle")
    disk_space.require_room(assignment.folder)
    planned = assignment.plan.boots[number - 1]
    config = assignment.configs[planned.config]
    # The claim's id keeps a resumed boot's token apart from that of the try before it.
    token = f"{assignment.claim.subject}.{number}.{assignment.claim.id[:6]}"
    assignment.boot_is_over = False
    assignment.state_change = ""
    assignment.claim.until = expected_end(assignment)
    claimed = under_claim(host, assignment.claim)
    staged = assignment.staged_as.get(planned.config, planned.config)
    trial = new_trial(claimed, assignment.visit, staged, config, token, assignment.plan.clocks)
    assignment.boot = boot = BootRecord(
        host=host.name,
        number=number,
        config=planned.config,
        round=planned.round,
        started=assignment.now(),
        outcome="skipped",
        requested=trial.request,
        applies=planned.config not in assignment.visit.inapplicable,
    )
    if is_abandoned(assignment, planned.config):
        first = assignment.failures[planned.config][0]
        boot.cause = f"not tried again after failing twice on this host; first: {first}"
        return []
    boot_and_prove(trial, config)
    arrival = trial.arrival
    boot.outcome, boot.cause, boot.unproven = trial.outcome, trial.cause, trial.unproven
    boot.observed, boot.notes = arrival.state, arrival.notes
    boot.recovery, boot.console = arrival.recovery, arrival.console
    assignment.unsafe = arrival.unsafe
    runnable = [name for name in _due(assignment, boot) if name not in assignment.record.install_problems]
    return runnable if boot.outcome == "ok" else []


def record_boot(assignment: Assignment) -> BootRecord:
    boot = current_boot(assignment)
    if assignment.claim_lost:
        raise ClaimError(assignment.claim_lost)
    require_same_files(assignment)
    if boot.outcome == "ok":
        boot.workloads = {
            name: boot.workloads.get(name) or _not_run(assignment, name) for name in _due(assignment, boot)
        }
    boot.seconds = round((assignment.now() - boot.started).total_seconds(), 3)
    assignment.is_lost = boot.recovery == GIVEN_UP
    boot = boot.without_secrets()
    assignment.require_owner()
    disk_space.store(assignment.folder, lambda: assignment.folder.append_boot(boot))
    assignment.pending.remove(boot.number)
    assignment.boot = None
    count_failure(assignment, boot)
    groups = assignment.plan.groups
    # The first boot of a group includes its flash or update, so it says nothing of the pace.
    has_switched = groups.get(boot.config) != groups.get(assignment.last_booted or "")
    if boot.outcome != "skipped":
        assignment.last_booted = boot.config
    if boot.outcome == "ok" and not has_switched:
        assignment.boot_seconds.append(boot.seconds)
        assignment.reboot_seconds.append(reboot_seconds(boot))
    return boot


def current_boot(assignment: Assignment) -> BootRecord:
    if assignment.boot is None:
        raise BootmatrixError("this step belongs inside a boot of a sweep")
    return assignment.boot


def count_failure(assignment: Assignment, boot: BootRecord) -> None:
    """A boot that brings the host down in a workload counts too."""
    crashes = [each.cause for each in boot.workloads.values() if each.outcome == "failed" and boot.recovery]
    if boot.outcome == "failed" or crashes:
        assignment.failures.setdefault(boot.config, []).append(boot.cause or crashes[-1])


def is_abandoned(assignment: Assignment, config: str) -> bool:
    return len(assignment.failures.get(config, [])) >= _MOST_FAILURES


def _due(assignment: Assignment, boot: BootRecord) -> list[str]:
    return [name for name in assignment.roles if assignment.record.runs_in(name, boot.round)]


def _not_run(assignment: Assignment, name: str) -> WorkloadRecord:
    if cause := assignment.record.install_problems.get(name):
        return WorkloadRecord(outcome="failed", cause=f"not installed: {cause}")
    if assignment.boot_is_over:
        return WorkloadRecord(
            outcome="skipped", cause="the host was lost in an earlier workload of this boot"
        )
    return WorkloadRecord(outcome="failed", cause="its role did not call bootmatrix.lab.measure")
