"""What someone who follows a piece of advice should know first."""

from collections.abc import Iterator, Sequence

from bootmatrix.analysis.advice.model import Option
from bootmatrix.analysis.advice.protection import Protection
from bootmatrix.analysis.model import CONTROL, Comparison
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.vm_exits import NOT_EXERCISED, vm_only_forms
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument
from bootmatrix.mitigations.linux.switches import IDLE, SWITCHES, read_mode
from bootmatrix.mitigations.windows.settings import REGISTRY_LABEL, UPDATE_LABEL

_OF_KVM = ("l1tf", "kvm.nx_huge_pages")


def cautions(
    chosen: Option, protection: Protection, required: Sequence[str], results: Sequence[Comparison]
) -> Iterator[str]:
    """`results` are those of the chosen config."""
    if exposed := [name for name in protection.open_to_siblings() if not required or name in required]:
        yield f"SMT may expose {listed(exposed)} to a core's other thread. Require nosmt to rule that out"
    arguments = split_arguments(chosen.request.cmdline)
    names = set(map(parameter_name, arguments))
    idle = [
        switch.file
        for switch in map(SWITCHES.__getitem__, _OF_KVM)
        if names & {"mitigations", switch.parameter} and read_mode(switch, chosen.state) == IDLE
    ]
    if idle := [name for name in idle if not required or name in required]:
        yield f"KVM was not in use, so the state of {listed(idle)} does not show what guests could do"
    for argument in vm_only_forms(chosen.request.cmdline):
        yield f"{argument} acts only on VM exits, so it is {NOT_EXERCISED} by a workload that runs no VM"
    unseen = [argument for argument in arguments if not is_mitigation_argument(argument)]
    unseen += [label for label in chosen.request.windows if label.startswith((REGISTRY_LABEL, UPDATE_LABEL))]
    if unseen:
        yield f"{listed(unseen)} may give up protection that the recorded state does not show"
    slower = [one.workload for one in results if one.primary and one.verdict == "slower"]
    if slower := [workload for workload in slower if workload != CONTROL]:
        yield f"{chosen.config} makes {listed(slower)} slower"
    if bad := sum(boot.outcome in ("rejected", "failed") for boot in protection.boots):
        yield f"{bad} of the {len(protection.boots)} boots of {chosen.config} failed or were rejected"
