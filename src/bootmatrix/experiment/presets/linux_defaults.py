"""The mode that each mitigation of a Linux host is in when it boots with no mitigation argument."""

from functools import cached_property

from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.modes import (
    ABSENT,
    IDLE,
    NO_MICROCODE,
    OFF,
    REWORDED,
    UNAFFECTED,
    UNKNOWN,
    is_on,
)
from bootmatrix.mitigations.linux.checks.switches import BUFFER_CLEARING, SWITCHES
from bootmatrix.mitigations.observed import ObservedState

LOCKED = "locked"

_BRANCH_PREDICTION = (
    "spectre_v2",
    "spectre_v2_user",
    "spectre_bhi",
    "retbleed",
    "spec_rstack_overflow",
    "indirect_target_selection",
)
_MOVED_BY = {
    **dict.fromkeys(_BRANCH_PREDICTION, (*_BRANCH_PREDICTION, "noibrs", "noibpb")),
    **dict.fromkeys(BUFFER_CLEARING, (*BUFFER_CLEARING, "tsx")),
    "l1tf": ("kvm_intel.vmentry_l1d_flush",),
}
_NEEDED_FLAGS = {"spec_store_bypass_disable": "ssbd", "spectre_v2_user": "ibpb", "vmscape": "ibpb"}


def switched_off(parameter: str) -> str:
    return parameter if parameter == "nospectre_v1" else f"{parameter}=off"


class LinuxDefaults:
    """As observed. Where the host's own arguments hide one, as the kernel would choose it for this CPU."""

    def __init__(self, state: ObservedState) -> None:
        self.state = state
        found = Evidence([], {}, state, None)
        self.own_arguments = [argument for argument in found.inherited if argument not in found.built_in]
        self.evidence = Evidence(self.own_arguments, {}, state, None)

    @cached_property
    def modes(self) -> dict[str, str]:
        return {parameter: self._mode(parameter) for parameter in SWITCHES}

    @property
    def is_inferred(self) -> bool:
        return any(mode != self.evidence.mode(parameter) for parameter, mode in self.modes.items())

    @property
    def switchable(self) -> list[str]:
        """The parameters of the mitigations that run and can be turned off."""
        return [parameter for parameter, mode in self.modes.items() if is_on(mode) and mode != LOCKED]

    @property
    def is_amd(self) -> bool:
        vendor = self.state.cpu.vendor
        return vendor in ("AuthenticAMD", "HygonGenuine") or self.evidence.mode("retbleed") in (
            "unret",
            "ibpb",
        )

    def _mode(self, parameter: str) -> str:
        evidence, switch = self.evidence, SWITCHES[parameter]
        if not self._is_hidden(parameter):
            return evidence.mode(parameter)
        if parameter == "pti" and evidence.observed.vulnerabilities["meltdown"].startswith("Not affected"):
            return UNAFFECTED
        lacks_flag = parameter in _NEEDED_FLAGS and not evidence.has(_NEEDED_FLAGS[parameter])
        if lacks_flag or any(evidence.built_with(symbol) is False for symbol in switch.symbols):
            return OFF
        return self._chosen_by_the_kernel(parameter)

    def _is_hidden(self, parameter: str) -> bool:
        evidence, mode = self.evidence, self.evidence.mode(parameter)
        if mode in (ABSENT, UNAFFECTED, UNKNOWN, LOCKED):
            return False
        if mode == IDLE:
            causes = {"tsx_async_abort": "tsx", "spec_rstack_overflow": "nosmt", "spectre_bhi": "spectre_v2"}
            return parameter in causes and bool(evidence.given(causes[parameter]))
        # Safe RET runs without its microcode too.
        if mode == NO_MICROCODE and parameter != "spec_rstack_overflow":
            return False
        return bool(evidence.opt_outs) or any(map(evidence.given, (parameter, *_MOVED_BY.get(parameter, ()))))

    def _chosen_by_the_kernel(self, parameter: str) -> str:
        has_retbleed = self.evidence.mode("retbleed") not in (ABSENT, UNAFFECTED)
        if self.evidence.has("ibrs_enhanced"):
            base = "eibrs"
        else:
            base = "ibrs" if has_retbleed and self.evidence.has("ibrs") and not self.is_amd else "retpoline"
        return {
            "spectre_v2": base,
            "spectre_bhi": IDLE if base == "retpoline" else REWORDED,
            "retbleed": "unret" if self.is_amd else OFF if base == "retpoline" else base,
        }.get(parameter, REWORDED)
