"""A sweep's workloads that need KVM: getting the host ready for them, and proving each VM."""

from bootmatrix.host.claims import ClaimError, under_claim
from bootmatrix.host.findings import Finding, NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import current_boot
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.workloads import vm
from bootmatrix.workloads.measure import Transcript


def install_for_vms(assignment: Assignment, host: Host) -> None:
    """Without KVM the workloads are refused, since an emulator's figures would say nothing of the host."""
    shell, problems = under_claim(host, assignment.claim).shell, assignment.record.install_problems
    waiting = [each.name for each in assignment.plan.workloads if each.runs_vms]
    try:
        if waiting:
            vm.require_kvm(shell)
        if waiting := _in_vm(assignment):
            version = vm.install_vm(shell)
            for name in waiting:
                assignment.note_tool(name, version)
    except (ClaimError, ConnectionLostError):
        raise
    except BootmatrixError as error:
        problems |= dict.fromkeys(waiting, str(error))


def stage_for_vms(assignment: Assignment, host: Host, home: ObservedState) -> None:
    try:
        if _in_vm(assignment):
            assignment.vm = vm.stage_vm(under_claim(host, assignment.claim).shell, assignment.plan.vm, home)
    except (ClaimError, ConnectionLostError):
        raise
    except BootmatrixError as error:
        raise NotReadyError([Finding("config", str(error), "Nothing is run without the VM.")]) from error


def judge_vm(assignment: Assignment, transcript: Transcript) -> tuple[str, str]:
    """Records the VM's state. Returns what contradicts the config, and what changed in the runs."""
    boot, config = current_boot(assignment), assignment.vm_config
    if not (proved := vm.prove_vm(transcript, assignment.vm, config)) or boot.observed is None:
        return "", ""
    state, proof = proved
    if boot.observed.vm is None or proof.problems:
        boot.observed.vm = state
    boot.notes = list(dict.fromkeys([*boot.notes, *(f"In the VM: {note}" for note in proof.notes)]))
    contradiction = f"in the VM: {'; '.join(proof.problems)}" if proof.problems else ""
    return printable(contradiction), printable(vm.change_in_vm(transcript, state, config))


def _in_vm(assignment: Assignment) -> list[str]:
    names = (each.name for each in assignment.plan.workloads if each.where == "vm")
    return [name for name in names if name not in assignment.record.install_problems]
