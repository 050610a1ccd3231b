"""For each switch that the kernel reports on: whether it is on, and what keeps it from being as asked."""

from dataclasses import dataclass, field
from typing import Any

from bootmatrix.mitigations.cpu import UNKNOWN_ORDER, generation
from bootmatrix.mitigations.observed import Cpu, ObservedState, WindowsState
from bootmatrix.mitigations.windows.facts import SpeculationFacts, Verdict
from bootmatrix.mitigations.windows.recipes import BUILD_1809
from bootmatrix.mitigations.windows.switches import INTEL

_FIRST_WITH_RETPOLINE = (BUILD_1809, 348)
_FIRST_WITHOUT_RETPOLINE = generation(Cpu(vendor=INTEL, family=6, model=0x5E))
_NO_SUPPORT = "this build of Windows lacks it. Install a cumulative update that has it"


@dataclass(frozen=True)
class Reading:
    vulnerability: str
    """Whose status shows it."""
    is_on: bool
    when_on: dict[str, Any]
    """The facts that would differ if it were on. `when_off` is only for one that can be stuck on."""
    when_off: dict[str, Any] = field(default_factory=dict)
    is_needless: bool = False
    cannot_start: str = ""
    """Why this host cannot have it on, and the remedy, without the last full stop."""
    cannot_stop: str = ""


def read_switches(facts: SpeculationFacts, state: ObservedState, windows: WindowsState) -> dict[str, Reading]:
    revision = f" ({state.microcode[0]})" if state.microcode else ""
    no_microcode = f"the CPU's microcode{revision} lacks it. Install a newer BIOS or a microcode update"
    bti_on = {"bti_supported": True, "bti_enabled": True}
    return {
        "spectre_v2": Reading(
            "spectre_v2",
            bool(facts.bti_enabled),
            bti_on,
            cannot_start=_first_that_holds(
                (not facts.bti_supported, _NO_SUPPORT),
                (facts.bti_off_by_hardware or not (facts.bti_hardware or facts.bti_enabled), no_microcode),
            ),
        ),
        "meltdown": Reading(
            "meltdown",
            bool(facts.kva_shadow_enabled),
            {"kva_shadow_supported": True, "kva_shadow_enabled": True},
            is_needless=not facts.kva_shadow_required,
            cannot_start="" if facts.kva_shadow_supported else _NO_SUPPORT,
        ),
        "retpoline": Reading(
            "spectre_v2",
            bool(facts.retpoline),
            {"retpoline": True},
            {"retpoline": False},
            cannot_start="" if facts.retpoline else _why_no_retpoline(state.cpu, windows),
            cannot_stop="Windows has no switch for that. Use a build from before the update of 14 May 2019",
        ),
        "ssbd": Reading(
            "spec_store_bypass",
            bool(facts.ssbd_system_wide and (facts.ssbd_hardware or not facts.ssb_vulnerable)),
            {"ssbd_supported": True, "ssbd_hardware": True, "ssbd_system_wide": True, "ssb_vulnerable": True},
            is_needless=facts.ssb_vulnerable is False,
            cannot_start=_first_that_holds(
                (not facts.ssbd_supported, _NO_SUPPORT), (not facts.ssbd_hardware, no_microcode)
            ),
        ),
        "bhi": Reading(
            "spectre_v2",
            bool(facts.bhb_enabled),
            {"bhb_enabled": True},
            cannot_start=_first_that_holds(
                (facts.bhb_off_by_hardware, no_microcode),
                (
                    not (facts.bhb_enabled or facts.bhb_off_by_policy),
                    "Windows does not report it, so the build lacks it or the CPU does not need it. "
                    "Install a cumulative update from April 2024 or later",
                ),
            ),
        ),
        "retbleed": _of_verdict("retbleed", "branch_confusion", facts, no_microcode),
        "srso": _of_verdict("spec_rstack_overflow", "srso", facts, no_microcode),
        "gds": _of_verdict("gather_data_sampling", "gds", facts, no_microcode),
    }


def _of_verdict(vulnerability: str, fact: str, facts: SpeculationFacts, no_microcode: str) -> Reading:
    verdict = getattr(facts, fact)
    return Reading(
        vulnerability,
        verdict in (Verdict.MITIGATED, Verdict.LOCKED),
        {fact: Verdict.MITIGATED},
        {fact: Verdict.DISABLED},
        is_needless=verdict is Verdict.IMMUNE,
        cannot_start=_first_that_holds(
            (verdict is None, _NO_SUPPORT), (verdict is Verdict.UNSUPPORTED, no_microcode)
        ),
        cannot_stop=_first_that_holds(
            (verdict is Verdict.LOCKED, "the firmware has locked it on. Look for a switch in the BIOS"),
            (
                fact == "gds",
                "this build of Windows ignores the switch. Use microcode from before August 2023",
            ),
        ),
    )


def _why_no_retpoline(cpu: Cpu, windows: WindowsState) -> str:
    found = generation(cpu)
    return _first_that_holds(
        (
            cpu.vendor == INTEL and _FIRST_WITHOUT_RETPOLINE.order <= found.order < UNKNOWN_ORDER,
            f"Windows does not use it on Skylake or later, and this CPU is {found.name}. "
            "Keep the config to older CPUs with `only`",
        ),
        (
            windows.build_numbers < _FIRST_WITH_RETPOLINE,
            f"the build {windows.build} lacks it. Install version 1809 with KB4482887, or a later one",
        ),
        (
            windows.hvci and windows.build_numbers[:1] == (BUILD_1809,),
            "HVCI keeps it off on version 1809. Add `hvci: off`",
        ),
        (True, "Windows did not choose it for this CPU. Keep the config to other hosts with `only`"),
    )


def _first_that_holds(*cases: tuple[bool | None, str]) -> str:
    return next((reason for holds, reason in cases if holds), "")
