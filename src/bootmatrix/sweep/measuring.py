"""One workload in one boot of a sweep."""

import contextlib
import shutil
from dataclasses import replace

from bootmatrix.axes.interface import Outcome
from bootmatrix.host.claims import ClaimError, under_claim
from bootmatrix.host.commands import read_console
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.people import read_work
from bootmatrix.host.recovery import (
    GIVEN_UP,
    HostLostError,
    ask_boot_identity,
    find_again,
    read_boot_identity,
    run_with_retries,
)
from bootmatrix.host.shell import ConnectionLostError, run_script
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.results.records import BootRecord
from bootmatrix.sweep import disk_space, watching
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import current_boot
from bootmatrix.sweep.peers import read_peer
from bootmatrix.sweep.vms import judge_vm
from bootmatrix.targets.interface import how_it_returned
from bootmatrix.targets.survey import target_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.record_files import replacing
from bootmatrix.util.textfile import read_text
from bootmatrix.workloads.measure import Job, Measured, measure
from bootmatrix.workloads.peer import with_peer
from bootmatrix.workloads.perf import before_perf
from bootmatrix.workloads.record import PerfRecord, WorkloadRecord
from bootmatrix.workloads.suite_metrics import hold_to
from bootmatrix.workloads.vm import in_vm


def measure_workload(assignment: Assignment, host: Host, name: str, role_script: str) -> None:
    try:
        _measure_workload(assignment, host, name, role_script)
    except ClaimError as error:
        assignment.claim_lost = str(error)
        raise


def plain_job(assignment: Assignment, host: Host, name: str, role_script: str, boot_id: str) -> Job:
    role, peer = (
        assignment.roles[name],
        assignment.peer if assignment.workload(name).where == "peer" else None,
    )
    return Job(
        script=role_script,
        description=role.description,
        options=assignment.workload(name).options | role.commands,
        size=assignment.plan.size,
        runs=assignment.runs,
        boot_id=boot_id,
        work_directory=host.settings.work_directory,
        system=host.settings.system,
        client=read_text(role.path / "files" / role.description.client) if role.description.client else "",
        address=peer.address if peer else Job.address,
    )


def placed(assignment: Assignment, host: Host, name: str, job: Job) -> Job:
    """Returns the job as the workload's `where` asks for it."""
    where = assignment.workload(name).where
    if where == "peer" and assignment.peer:
        return with_peer(job, assignment.plan.peer, assignment.peer.mark, host.settings.peer_port)
    return in_vm(job, assignment.vm, assignment.vm_config) if where == "vm" else job


def _measure_workload(assignment: Assignment, host: Host, name: str, role_script: str) -> None:
    boot = current_boot(assignment)
    if assignment.boot_is_over or boot.observed is None:
        return
    if name in boot.workloads:
        raise BootmatrixError("its role called bootmatrix.lab.measure twice in one boot")
    if assignment.state_change:
        boot.workloads[name] = WorkloadRecord(outcome="skipped", cause=assignment.state_change)
        return
    job = replace(
        plain_job(assignment, host, name, role_script, boot.observed.boot_id),
        state_script=watching.state_script(assignment),
        closing_script=host.script("logins") + host.script("busy"),
    )
    claimed = under_claim(host, assignment.claim)
    try:
        measured = measure(claimed.shell, placed(assignment, host, name, job))
        # Most often the workload alone is at fault, but a reboot just before it looks the same.
        if measured.record.outcome != "ok" and ask_boot_identity(claimed).boot_id != job.boot_id:
            raise ConnectionLostError("the host has rebooted")
    except ConnectionLostError as error:
        assignment.boot_is_over = True
        cause = recover(assignment, claimed, boot, job.boot_id, str(error))
        boot.workloads[name] = WorkloadRecord(outcome="failed", cause=cause)
        return
    change = watching.judge_runs(assignment, name, measured.transcript.states)
    closing = measured.transcript.closing
    people = [f"a login by {each}" for each in target_of(host).visitors(closing)] + read_work(closing)
    if assignment.workload(name).where == "peer" and measured.record.outcome == "ok":
        measured.record.peer, on_peer = read_peer(assignment, measured.transcript, host)
        people += on_peer
    boot.disturbed_by = list(dict.fromkeys([*boot.disturbed_by, *people]))
    _keep(assignment, boot, name, job, measured)
    is_in_vm = assignment.workload(name).where == "vm"
    contradiction, change_in_vm = judge_vm(assignment, measured.transcript) if is_in_vm else ("", "")
    if change := change or change_in_vm:
        _fail(boot, name, f"{change}. {watching.REMEDY}")
    if contradiction:
        end_boot(assignment, "rejected", contradiction)


def _keep(assignment: Assignment, boot: BootRecord, name: str, job: Job, measured: Measured) -> None:
    boot.workloads[name] = measured.record
    measured.record.tool_version = assignment.record.tool_versions.get(name, "")
    measured.record.output = _keep_output(assignment, boot, name, measured.output)
    if job.artifacts:
        _keep_artifacts(assignment, boot, name, measured.files)
    if measured.record.metrics:
        earlier = (each.workloads.get(name) for each in assignment.folder.read_journal(boot.host).boots)
        hold_to(next((each for each in earlier if each and each.metrics), measured.record), measured.record)
    if assignment.explains(name) and measured.record.outcome == "ok":
        why_not = assignment.why_no_perf
        measured.record.perf = PerfRecord(cause=why_not) if why_not else before_perf(measured, job)


def check_after_tasks(assignment: Assignment, host: Host, name: str) -> None:
    """A role's own tasks can change the machine after its script has run, or fail before that."""
    boot = current_boot(assignment)
    if assignment.boot_is_over or boot.observed is None:
        return
    claimed, boot_id = under_claim(host, assignment.claim), boot.observed.boot_id
    text = host.script("boot_identity") + watching.state_script(assignment)
    try:
        sections = run_script(claimed.shell, text, SCRIPT_SECONDS, "read the state after its tasks")
        if read_boot_identity(sections).boot_id != boot_id:
            raise ConnectionLostError("the host has rebooted")
        if change := watching.judge_tasks(assignment, name, sections):
            _fail(boot, name, f"{change}. {watching.REMEDY}")
    except ConnectionLostError as error:
        assignment.boot_is_over = True
        _fail(boot, name, recover(assignment, claimed, boot, boot_id, str(error)))
    except ClaimError as error:
        assignment.claim_lost = str(error)
    except BootmatrixError as error:
        _fail(boot, name, str(error))


def fail_workload(assignment: Assignment, name: str, cause: str) -> None:
    """A task of the role failed."""
    if assignment.boot_is_over:
        return
    boot = current_boot(assignment)
    if not assignment.is_under_perf:
        _fail(boot, name, cause)
    elif (record := boot.workloads.get(name)) and record.perf:
        record.perf.cause = cause


def end_boot(assignment: Assignment, outcome: Outcome, cause: str) -> None:
    """A hook that fails, or a VM that contradicts the config, costs the whole boot."""
    boot = current_boot(assignment)
    boot.outcome, boot.cause, assignment.boot_is_over = outcome, cause, True
    for name in boot.workloads:
        _fail(boot, name, cause)


def _fail(boot: BootRecord, name: str, cause: str) -> None:
    """Samples that the workload has already given are not trusted. An earlier cause is kept."""
    earlier = boot.workloads.get(name) or WorkloadRecord(outcome="failed")
    boot.workloads[name] = WorkloadRecord(
        outcome="failed",
        cause=f"{earlier.cause}; also, {cause}" if earlier.cause else cause,
        tool_version=earlier.tool_version,
        seconds=earlier.seconds,
        output=earlier.output,
        artifacts=earlier.artifacts,
    )


def recover(assignment: Assignment, host: Host, boot: BootRecord, boot_id: str, symptom: str) -> str:
    """Even in the same boot nothing more is measured, since the workload may still be running."""
    token = boot.requested.token
    try:
        back = find_again(host)
        if back.where.boot_id == boot_id:
            return f"the connection was lost in mid-workload: {symptom}"
        fired = run_with_retries(host, host.script("dead_man_read"), "read the state")["dead_man_fired"]
        boot.recovery, how = how_it_returned(back, token_of(fired) == token, target_of(host).self_reset_cause)
        cause = f"the host rebooted in mid-workload: {how}"
    except HostLostError as error:
        boot.recovery = GIVEN_UP
        cause = assignment.unsafe = f"lost in mid-workload: {error}"
    console = read_console(host.settings, token)
    boot.console = console.end
    return cause + f" (console: {console.fault})" * bool(console.fault)


def _keep_output(assignment: Assignment, boot: BootRecord, name: str, output: str) -> str:
    file = assignment.folder.output_file(boot, name)
    assignment.require_owner()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(boot.secrets.blank(output), encoding="utf-8", errors="replace")
    except OSError as error:
        if not disk_space.is_full(error):
            raise
        # The reserve is for the samples, which matter more.
        file.unlink(missing_ok=True)
        boot.notes.append(f"the raw output of {name} is not kept, because the results disk was full")
        return ""
    return str(file.relative_to(assignment.results))


def _keep_artifacts(assignment: Assignment, boot: BootRecord, name: str, files: dict[str, bytes]) -> None:
    folder, record = assignment.folder.output_file(boot, name).with_suffix(""), boot.workloads[name]
    # An interrupted try at this boot may have left some.
    shutil.rmtree(folder, ignore_errors=True)
    for path, data in files.items():
        try:
            with replacing(folder / path) as draft:
                draft.write_bytes(_without_secrets(data, boot))
            record.artifacts.append(str((folder / path).relative_to(assignment.results)))
        except OSError as error:
            record.problems.append(f"the artifact {printable(quoted(path))} is not kept: {error.strerror}")


def _without_secrets(data: bytes, boot: BootRecord) -> bytes:
    """Only text can be changed without damage."""
    with contextlib.suppress(UnicodeDecodeError):
        return data if b"\0" in data else boot.secrets.blank(data.decode()).encode()
    return data
