"""Mitigations that act only on VM exits. Where no VM ran, a sweep says nothing of their cost."""

from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.results.dataset import Sweep
from bootmatrix.util.shipped import ROLES

NOT_EXERCISED = "not exercised"
WHY = "it acts only on VM exits, and no workload is known to have run a VM"

_VULNERABILITIES = {
    "l1tf": "l1tf",
    "kvm_intel.vmentry_l1d_flush": "l1tf",
    "kvm.nx_huge_pages": "itlb_multihit",
    "vmscape": "vmscape",
}
"""Maps kernel parameters to vulnerabilities. PTE inversion, the rest of L1TF's mitigation, has no switch."""
VM_ONLY = tuple(dict.fromkeys(_VULNERABILITIES.values()))
_FORMS = (
    "spectre_bhi=vmexit",
    "spec_rstack_overflow=ibpb-vmexit",
    "indirect_target_selection=vmexit",
    "tsa=vm",
)
"""These arguments leave a mitigation on for VM exits alone."""
_OPEN_ROLES = ("command", "pts")
"""The shipped roles that run a program of the user's choice."""


def vm_only_switches(cmdline: str) -> list[str]:
    """Returns the vulnerabilities that a command line switches, if it does nothing but act on VM exits."""
    names = [parameter_name(argument).replace("-", "_") for argument in split_arguments(cmdline)]
    if not _VULNERABILITIES.keys() >= set(names):
        return []
    return list(dict.fromkeys(_VULNERABILITIES[name] for name in names))


def vm_only_forms(cmdline: str) -> list[str]:
    return [argument for argument in split_arguments(cmdline) if argument in _FORMS]


def may_run_vms(sweep: Sweep, host: str) -> set[str]:
    """Returns the lab's own workloads. None of the shipped benchmarks starts a VM."""
    roles = {
        each.name: each.role.removeprefix("workload_") for each in sweep.manifest.plan.hosts[host].workloads
    }
    return {
        name
        for name, role in roles.items()
        if role in _OPEN_ROLES or not (ROLES / f"workload_{role}").is_dir()
    }
