"""The settings of a Windows config that no vulnerability's status shows."""

from collections.abc import Iterator

from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark, no_effect
from bootmatrix.mitigations.windows.evidence import WindowsEvidence
from bootmatrix.mitigations.windows.recipes import build_fault
from bootmatrix.mitigations.windows.settings import on_or_off, power_plan_name
from bootmatrix.mitigations.windows.switches import VENDORS, applies, unknown_bits

_GUARD_REMEDIES = {
    True: "It needs virtualization on in the BIOS, an edition that has it, and no group policy against it.",
    False: "Look for a group policy, a UEFI lock, Credential Guard or the Hyper-V role, which keep it on.",
}


def check_smt(evidence: WindowsEvidence) -> Iterator[Remark]:
    wanted, now, home = evidence.wanted.get("smt"), evidence.observed, evidence.home
    if wanted is None:
        same_bios = home and (home.bios, home.bios_attributes) == (now.bios, now.bios_attributes)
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
