"""Proves that the state which a Windows boot observed is the one that its config asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.decode import decode_vulnerability, plain
from bootmatrix.mitigations.differences import same_effect
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.remarks import Note, Problem, Proof, Remark, check_expected, holds, no_effect
from bootmatrix.mitigations.windows.readings import Reading, facts_from, failure, read_switches
from bootmatrix.mitigations.windows.recipes import build_fault, defaults_of, override_for
from bootmatrix.mitigations.windows.settings import (
    BITS,
    NEEDS,
    VENDORS,
    WindowsSettings,
    applies,
    on_or_off,
    power_plan_name,
    switches_for,
    switches_in,
    unknown_bits,
)
from bootmatrix.mitigations.windows.statuses import SpeculationFacts, Verdict, status_lines


@dataclass(frozen=True)
class WindowsEvidence:
    settings: WindowsSettings
    expect: dict[str, str]
    observed: ObservedState
    windows: WindowsState
    home: ObservedState | None

    @cached_property
    def facts(self) -> SpeculationFacts:
        return facts_from(self.windows, self.observed.cpu)

    @cached_property
    def wanted(self) -> dict[str, bool]:
        """Returns the switches that the config names or implies, by name or in a raw override."""
        vendor = self.observed.cpu.vendor
        raw = switches_in(self.settings.override or 0, self.settings.mask or 0, vendor)
        implied = {"spectre_v2": True} if raw.keys() & NEEDS else {}
        return implied | raw | switches_for(self.settings, vendor)

    @cached_property
    def default(self) -> ObservedState | None:
        """Returns the host before the sweep, if that shows what it does with no override."""
        home = self.home
        if home is None or home.windows is None or (home.windows.override, home.windows.mask) != (None, None):
            return None
        return home if home.platform == self.observed.platform else None

    def reads(self, name: str) -> str:
        return f"{name} reads {self.observed.vulnerabilities[name]!r}"

    def written(self, label: str) -> str:
        return f"{label}: {self.settings.described()[label]}"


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
    checks = (check_mitigations, check_smt, check_device_guard, check_installation, check_unseen)
    remarks = [remark for check in checks for remark in check(evidence)]
    unreported = "on which Windows does not report. Keep the config to Linux hosts with `only`."
    remarks += check_expected(expect, observed.vulnerabilities, unreported)
    return Proof.of(remarks or list(_check_effect(evidence)))


def _check_effect(evidence: WindowsEvidence) -> Iterator[Remark]:
    settings, default = evidence.settings, evidence.default
    labels = [label for label in settings.described() if label in ("mitigations", "override", *BITS)]
    if not labels or (labels, settings.mitigations) == (["mitigations"], "default") or default is None:
        return
    # The survey reads none of the values that configs set, and they have no part in the override's effect.
    without_registry = evidence.observed.model_copy(
        update={"windows": evidence.windows.model_copy(update={"registry": {}})}
    )
    if same_effect(without_registry, default):
        yield no_effect(", ".join(map(evidence.written, labels)), "the host is in the same state without it")


_NOT_OBEYED = (
    "Windows did not follow the override. Look for a policy or a tool that sets it at start-up, "
    "or give `override` and `mask` yourself."
)


def check_mitigations(evidence: WindowsEvidence) -> Iterator[Remark]:
    readings = read_switches(evidence.facts, evidence.observed, evidence.windows)
    for name, reading in readings.items():
        wanted = evidence.wanted.get(name)
        # What is said of Spectre v2 covers its parts.
        if name in NEEDS and not readings["spectre_v2"].is_on:
            continue
        if wanted is None:
            yield from _check_default(name, reading, evidence)
        elif wanted:
            yield from _check_on(name, reading, evidence)
        else:
            yield from _check_off(name, reading, evidence)
    if evidence.settings.mitigations == "off":
        statuses = evidence.observed.vulnerabilities
        for name in (name for name in statuses if decode_vulnerability(name, statuses[name]).active):
            yield Note(f"mitigations: off does not turn everything off: {evidence.reads(name)}.")


def _check_on(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    if reading.is_on:
        return
    if reading.is_needless:
        yield from _needless(name, evidence, "the CPU does not need it")
    elif reading.cannot_start and not (name == "spectre_v2" and evidence.facts.bti_off_by_policy):
        yield _unless_expected(f"{name} on", reading.cannot_start, reading, reading.when_on, evidence)
    else:
        yield Problem(
            f"The config asks for {name} on, but {evidence.reads(reading.vulnerability)}. {_NOT_OBEYED}"
        )


def _check_off(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    if reading.is_on and reading.cannot_stop:
        yield _unless_expected(f"{name} off", reading.cannot_stop, reading, reading.when_off, evidence)
    elif reading.is_on:
        yield Problem(
            f"The config asks for {name} off, but {evidence.reads(reading.vulnerability)}. {_NOT_OBEYED}"
        )
    elif name == "gds" and evidence.facts.gds in (None, Verdict.UNKNOWN):
        # This mitigation is all in the microcode, and runs whether or not Windows knows of it.
        reason = "this build of Windows does not report it. Install a cumulative update that does"
        yield _unless_expected("gds off", reason, reading, reading.when_off, evidence)
    elif reading.is_needless:
        yield from _needless(name, evidence, "the CPU does not need it")
    elif reading.cannot_start and name != "retpoline":
        yield from _needless(name, evidence, reading.cannot_start.partition(". ")[0])


def _check_default(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    default = (defaults_of(evidence.windows) | {"ssbd": False}).get(name)
    if default is None or (reading.is_needless and not reading.is_on):
        return
    reads, is_expected = evidence.reads(reading.vulnerability), reading.vulnerability in evidence.expect
    if reading.is_on:
        override, mask = override_for(evidence.settings, evidence.observed)
        if switches_in(override or 0, mask or 0, evidence.observed.cpu.vendor).get(name) is False:
            yield Problem(
                f"The override keeps {name} off, as Windows Server does, but {reads}. {_NOT_OBEYED}"
            )
        elif name == "ssbd" and not is_expected:
            yield Problem(f"The config does not ask for ssbd, but {reads}. If it is meant, add `ssbd: on`.")
    elif not default:
        if name != "ssbd":
            yield Note(
                f"{name} is off, which is the default of this Windows Server. `{name}: on` turns it on."
            )
    elif reading.cannot_start and not (name == "spectre_v2" and evidence.facts.bti_off_by_policy):
        yield Note(f"{name} is off, because {reading.cannot_start}.")
    elif not is_expected:
        yield Problem(
            f"The config leaves {name} at its default, which is on, but {reads}. "
            f"Look for a policy or a tool that sets the override at start-up. "
            f"If it is meant, add `{name}: off`."
        )


def _needless(name: str, evidence: WindowsEvidence, reason: str) -> Iterator[Note]:
    if name in evidence.settings.switches:
        yield no_effect(evidence.written(name), reason)


def _unless_expected(
    asked: str, obstacle: str, reading: Reading, if_obeyed: dict[str, Any], evidence: WindowsEvidence
) -> Remark:
    """Only an expectation that tells this state from the one asked for accepts it."""
    name = reading.vulnerability
    status, expected = evidence.observed.vulnerabilities[name], evidence.expect.get(name, "")
    obeyed = status_lines(replace(evidence.facts, **if_obeyed))[name]
    is_whole_status = plain(expected) == plain(status)
    if is_whole_status or (expected and holds(status, expected) and not holds(obeyed, expected)):
        return Note(f"The config asks for {asked} and, as it expects, {evidence.reads(name)}.")
    return Problem(
        f"The config asks for {asked}, but {obstacle}. "
        f'If this is the case under test, add `expect: {{{name}: "{status}"}}`.'
    )


_GUARD_REMEDIES = {
    True: "It needs virtualization on in the BIOS, an edition that has it, and no group policy against it.",
    False: "Look for a group policy, a UEFI lock, Credential Guard or the Hyper-V role, which keep it on.",
}


def check_smt(evidence: WindowsEvidence) -> Iterator[Remark]:
    wanted, now, home = evidence.wanted.get("smt"), evidence.observed, evidence.home
    if wanted is None:
        same_bios = home and (home.bios_build, home.bios_attributes) == (now.bios_build, now.bios_attributes)
        if same_bios and home and home.smt_active and now.smt_active is False:
            yield Problem("SMT is off, and was on before the sweep. If it is meant, add `smt: off`.")
    elif now.smt_active is None:
        yield Problem(
            "SMT cannot be proven: Windows gave no count of cores. Try `Get-CimInstance Win32_Processor`."
        )
    elif now.smt_active != wanted:
        remedy = "Turn it on in the BIOS, if the CPU has it." if wanted else "Use a BIOS attribute instead."
        yield Problem(
            f"The config asks for smt {on_or_off(wanted)}, but it is {on_or_off(now.smt_active)}, "
            f"with {evidence.windows.logical_cpus} logical CPUs. {remedy}"
        )


def check_device_guard(evidence: WindowsEvidence) -> Iterator[Remark]:
    for name, runs in (("vbs", evidence.windows.vbs), ("hvci", evidence.windows.hvci)):
        wanted = evidence.wanted.get(name)
        if wanted is None or runs == wanted:
            continue
        asked = f"The config asks for {name} {on_or_off(wanted)}"
        if runs is None:
            yield Problem(
                f"{asked}, but Win32_DeviceGuard does not say if it runs. Use an edition that has it."
            )
        else:
            yield Problem(f"{asked}, but it is {'' if runs else 'not '}running. {_GUARD_REMEDIES[wanted]}")
        return


def check_installation(evidence: WindowsEvidence) -> Iterator[Remark]:
    settings, windows = evidence.settings, evidence.windows
    if fault := build_fault(settings.build, evidence.observed):
        yield Problem(fault)
    if settings.power_plan not in ("", windows.power_plan):
        yield Problem(
            f"The config asks for the power plan {power_plan_name(settings.power_plan)}, but the active one "
            f"is {power_plan_name(windows.power_plan) or 'unknown'}. Check that `powercfg /list` has it."
        )
    before = evidence.home.windows.hotfixes if evidence.home and evidence.home.windows else []
    for update in settings.updates:
        if not windows.hotfixes_known:
            yield Problem("The updates cannot be proven, because Get-HotFix fails. Run it there to see why.")
        elif update.present and update.kb not in windows.hotfixes:
            yield Problem(f"{update.kb} is not installed. Check that it is for the build {windows.build}.")
        elif not update.present and update.kb in windows.hotfixes:
            yield Problem(f"{update.kb} is still installed. One that is part of the image cannot be removed.")
        elif not update.present and update.kb not in before and "." not in settings.build:
            yield Note(
                f"{update.kb} is not listed, but a later cumulative update would hold its code. "
                f"The build is {windows.build}; `build` makes it a condition."
            )


def check_unseen(evidence: WindowsEvidence) -> Iterator[Remark]:
    settings = evidence.settings
    for name in settings.switches:
        if not applies(name, evidence.observed.cpu.vendor):
            yield no_effect(evidence.written(name), f"it is for {VENDOR_NAMES[VENDORS[name]]} CPUs")
    if settings.antivirus_key is not None:
        reason = "it only decides what Windows Update offers, which is held off during a sweep"
        yield no_effect(evidence.written("antivirus_key"), reason)
    unseen: list[str] = [name for name in ("user_to_kernel", "tsx") if name in evidence.wanted]
    if bits := unknown_bits(settings.override or 0):
        unseen.append(f"the bits {bits:#x} of the override")
    for what in unseen:
        yield Note(f"The kernel does not report on {what}: only the registry shows that it was asked.")
