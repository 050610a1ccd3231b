"""A boot's runs under perf. Whatever goes wrong with them, the timed results stand."""

import time
from dataclasses import replace

from bootmatrix.host.claims import ClaimError, under_claim
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import GIVEN_UP
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.sweep import watching
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import current_boot
from bootmatrix.sweep.measuring import placed, plain_job, recover
from bootmatrix.targets.survey import target_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.record_files import replacing
from bootmatrix.workloads.perf import folded, run_under_perf, under_perf


def install_perf(assignment: Assignment, host: Host) -> None:
    if not assignment.plan.explain:
        return
    try:
        target_of(host).install_perf(under_claim(host, assignment.claim).shell)
    except (ClaimError, ConnectionLostError):
        raise
    except BootmatrixError as error:
        assignment.why_no_perf = str(error)
        host.say(f"the results will have no explanation: {error}")


def is_due(assignment: Assignment, name: str) -> bool:
    record = current_boot(assignment).workloads.get(name)
    if record and record.perf and assignment.state_change:
        record.perf.cause = assignment.state_change
    return bool(record and record.perf and record.perf.unit_seconds and not assignment.state_change)


def explain_workload(assignment: Assignment, host: Host, name: str, role_script: str) -> None:
    boot, started = current_boot(assignment), time.monotonic()
    if assignment.boot_is_over or not boot.observed or not (record := boot.workloads[name].perf):
        return
    job = replace(
        plain_job(assignment, host, name, role_script, boot.observed.boot_id),
        state_script=watching.state_script(assignment),
    )
    claimed = under_claim(host, assignment.claim)
    try:
        job = placed(assignment, host, name, under_perf(job, record))
        stacks, states = run_under_perf(claimed.shell, job, record)
        record.cause = watching.judge_runs(assignment, name, states)
        if stacks and not record.cause:
            file = assignment.folder.output_file(boot, name).with_suffix(".folded")
            assignment.require_owner()
            with replacing(file) as draft:
                draft.write_text(boot.secrets.blank(folded(stacks)), encoding="utf-8")
            record.stacks = str(file.relative_to(assignment.results))
    except ClaimError as error:
        assignment.claim_lost = str(error)
        raise
    except ConnectionLostError as error:
        assignment.boot_is_over, earlier = True, boot.recovery
        record.cause = f"under perf, {recover(assignment, claimed, boot, job.boot_id, str(error))}"
        # A crash under perf says nothing against the config.
        boot.recovery = GIVEN_UP if boot.recovery == GIVEN_UP else earlier
    except OSError as error:
        record.problems.append(f"the profile is not kept: {error.strerror}")
    except BootmatrixError as error:
        record.cause = str(error)
    record.seconds = round(time.monotonic() - started, 3)
