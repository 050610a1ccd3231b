"""Whether the state that a boot observed is the one that its config asks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bootmatrix.mitigations.differences import same_effect
from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.expectations import check_expectations
from bootmatrix.mitigations.linux.checks.features import check_features
from bootmatrix.mitigations.linux.checks.inherited import check_inherited
from bootmatrix.mitigations.linux.checks.mitigations import check_mitigations
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark, no_effect
from bootmatrix.mitigations.linux.checks.smt import check_smt
from bootmatrix.mitigations.linux.cmdline import parameter_name
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.mitigations.observed import ObservedState

# POSIX extended regular expressions, with no quote or backslash to trouble a shell.
KERNEL_LOG_PATTERN = (
    "[Mm]itigation|[Mm]icrocode|[Cc]ommand line|Malformed early option|Vulnerable|Spectre|RETBleed"
    "|(invalid|too large) for parameter|Failed to set sysctl|= cannot parse"
    "|Speculative (Store|Return)|(MDS|TAA|SRBDS|GDS|ITS|L1TF|VMSCAPE|SMT|tsx):|MMIO Stale Data"
    "|Register File Data|Transient Scheduler|page tables isolation|return thunk|PCID"
)
KERNEL_CONFIG_PATTERN = (
    "^(# )?CONFIG_(MITIGATION_[A-Z0-9_]+|(CPU|SPECULATION)_MITIGATIONS|CPU_(UNRET|IBPB|IBRS)_ENTRY|CPU_SRSO"
    "|PAGE_TABLE_ISOLATION|RETPOLINE|RETHUNK|CALL_DEPTH_TRACKING|X86_INTEL_TSX_MODE_[A-Z]+"
    "|MICROCODE|CMDLINE(_BOOL|_OVERRIDE)?)[= ]"
)
_MALFORMED = re.compile(r"Malformed early option '([^']+)'|(?:invalid|too large) for parameter `([^']+)'")


@dataclass(frozen=True)
class Proof:
    problems: list[str] = field(default_factory=list)
    """Any of these rejects the boot. Each is one or more whole sentences."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, remarks: list[Remark]) -> "Proof":
        return cls(
            problems=list(dict.fromkeys(each.text for each in remarks if isinstance(each, Problem))),
            notes=list(dict.fromkeys(each.text for each in remarks if isinstance(each, Note))),
        )


def verify(
    arguments: list[str], expect: dict[str, str], observed: ObservedState, home: ObservedState | None
) -> Proof:
    """`arguments` are the config's own, and `home` is the host on its default entry."""
    if mistakes := lint_arguments(arguments):
        return Proof(problems=mistakes)
    evidence = Evidence(arguments, expect, observed, home)
    checks = (check_mitigations, check_smt, check_features, check_expectations)
    remarks = [remark for check in checks for remark in check(evidence)]
    remarks += _check_malformed(arguments, observed.kernel_log)
    remarks += check_inherited(evidence, not any(isinstance(remark, Problem) for remark in remarks))
    if evidence.asked and not remarks and evidence.default and same_effect(observed, evidence.default):
        remarks.append(no_effect(" ".join(evidence.asked), "the host is in the same state without it"))
    return Proof.of(remarks)


def _check_malformed(arguments: list[str], log: list[str]) -> Iterator[Remark]:
    """The kernel also calls working arguments unknown, so only its words for a bad value count."""
    for line in log:
        found = _MALFORMED.search(line)
        name = parameter_name(found[1] or found[2]).replace("-", "_") if found else None
        for argument in arguments:
            if parameter_name(argument).replace("-", "_") == name:
                yield Problem(
                    f"{argument} did not take effect: the kernel logged {line!r}. Correct its value."
                )
