"""Whether the state that a Windows boot observed is the one that its config asks for."""

from collections.abc import Iterator

from bootmatrix.mitigations.differences import same_effect
from bootmatrix.mitigations.linux.checks.expectations import holds
from bootmatrix.mitigations.linux.checks.remarks import Problem, Remark, no_effect
from bootmatrix.mitigations.linux.proof import Proof
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows import machine
from bootmatrix.mitigations.windows.evidence import WindowsEvidence
from bootmatrix.mitigations.windows.mitigations import check_mitigations
from bootmatrix.mitigations.windows.settings import OVERRIDE_SWITCHES, WindowsSettings
from bootmatrix.mitigations.windows.words import failure


def verify_windows(
    settings: WindowsSettings | None,
    expect: dict[str, str],
    observed: ObservedState,
    home: ObservedState | None,
) -> Proof:
    """`home` is the host before the sweep."""
    if observed.windows is None:
        return Proof(problems=["The host did not come up in Windows. Make Windows its default boot entry."])
    for number, answer in ((201, observed.windows.speculation), (196, observed.windows.kva_shadow)):
        if fault := failure(answer):
            problem = f"NtQuerySystemInformation gave {fault} for class {number}, so nothing is proven."
            return Proof(problems=[f"{problem} Run Get-SpeculationControlSettings on the host to see why."])
    evidence = WindowsEvidence(settings or WindowsSettings(), expect, observed, observed.windows, home)
    checks = (
        check_mitigations,
        machine.check_smt,
        machine.check_device_guard,
        machine.check_installation,
        machine.check_unseen,
        _check_expectations,
    )
    remarks = [remark for check in checks for remark in check(evidence)]
    return Proof.of(remarks or list(_check_effect(evidence)))


def _check_expectations(evidence: WindowsEvidence) -> Iterator[Remark]:
    for name, expected in evidence.expect.items():
        if name.startswith("/"):
            continue
        if name not in evidence.observed.vulnerabilities:
            yield Problem(
                f"The config expects {expected!r} of {name}, on which Windows does not report. "
                "Keep the config to Linux hosts with `only`."
            )
        elif not holds(evidence.observed.vulnerabilities[name], expected):
            yield Problem(f"The config expects {expected!r} of {name}, but {evidence.reads(name)}.")


def _check_effect(evidence: WindowsEvidence) -> Iterator[Remark]:
    settings, default = evidence.settings, evidence.default
    labels = [
        label for label in settings.described() if label in ("mitigations", "override", *OVERRIDE_SWITCHES)
    ]
    if not labels or (labels, settings.mitigations) == (["mitigations"], "default") or default is None:
        return
    # The survey reads none of the values that configs set, and they have no part in the override's effect.
    without_registry = evidence.observed.model_copy(
        update={"windows": evidence.windows.model_copy(update={"registry": {}})}
    )
    if same_effect(without_registry, default):
        yield no_effect(", ".join(map(evidence.written, labels)), "the host is in the same state without it")
