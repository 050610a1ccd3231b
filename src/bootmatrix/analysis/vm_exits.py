"""Mitigations that act only on VM exits. Where no VM ran, a sweep says nothing of their cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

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


@dataclass(frozen=True)
class VmWorkloads:
    """Holds those of a host's workloads that have to do with VMs."""

    known: frozenset[str] = frozenset()
    one_page: frozenset[str] = frozenset()
    """The VM of these known ones is too small for a huge page, which is what iTLB multihit taxes."""
    possible: frozenset[str] = frozenset()
    """The lab's own workloads may run a VM. Only a clear change in one shows that it did."""

    @classmethod
    def of(cls, sweep: Sweep, host: str) -> Self:
        planned = sweep.manifest.plan.hosts[host].workloads
        roles = {each.name: each.role.rpartition(".")[2].removeprefix("workload_") for each in planned}
        shipped = {name for name, role in roles.items() if (ROLES / f"workload_{role}").is_dir()}
        return cls(
            frozenset(each.name for each in planned if each.runs_vms),
            frozenset(name for name, role in roles.items() if role == "vmexit"),
            frozenset(name for name, role in roles.items() if role in _OPEN_ROLES or name not in shipped),
        )

    def exercise(self, vulnerability: str, workloads: Iterable[str]) -> bool:
        known = self.known - self.one_page if vulnerability == "itlb_multihit" else self.known
        return not known.isdisjoint(workloads)
