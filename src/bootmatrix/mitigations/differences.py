"""Compares what two boots of one host observed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from bootmatrix.mitigations.bios_build import BiosBuild
from bootmatrix.mitigations.decode import plain
from bootmatrix.mitigations.linux.cmdline import (
    LATE_MICROCODE_MASK,
    TIMER_MASKS,
    join_arguments,
    parameter_name,
    split_arguments,
)
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument, may_stop_smt, setting
from bootmatrix.mitigations.linux.secrets import have_other_keys, without_digest
from bootmatrix.mitigations.linux.switches import IDLE, OFF, SWITCHES, UNAFFECTED, read_mode
from bootmatrix.mitigations.windows import differences as windows
from bootmatrix.mitigations.windows.settings import on_or_off

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import ObservedState

# The boot loader's own, those that every test boot gets, and one whose whole effect is the revision.
_BOOKKEEPING = (
    "dis_ucode_ldr",
    "BOOT_IMAGE",
    "initrd",
    "bootmatrix.boot",
    "panic",
    "rd.shell",
    "rd.emergency",
    "systemd.watchdog_sec",
)
_CPU_COUNT = ("maxcpus", "nr_cpus", "possible_cpus", "nosmp")
_FREQUENCY = ("cpufreq.", "intel_pstate", "amd_pstate")
_FLAG_MASKS = ("clearcpuid", "setcpuid")
_ATTRIBUTE = "BIOS attribute"
UNCHANGED = "as before the sweep"
"""It stands for a BIOS attribute whose value was not recorded."""
_KVM_SWITCHES = {"l1tf": SWITCHES["l1tf"], "itlb_multihit": SWITCHES["kvm.nx_huge_pages"]}


def attribute_label(name: str) -> str:
    return f"{_ATTRIBUTE} {name}"


def same_effect(a: ObservedState, b: ObservedState) -> bool:
    """Says whether all that was observed is equal. It never is for a boot with no recorded mitigations."""
    if not a.vulnerabilities or _effect(a) != _effect(b):
        return False
    if (a.vm or b.vm) and not (a.vm and b.vm and same_effect(a.vm, b.vm)):
        return False
    return a.settings == b.settings and all(same_status(name, a, b) for name in a.vulnerabilities)


def unasked_differences(
    a: ObservedState,
    b: ObservedState,
    arguments_a: Sequence[str] = (),
    arguments_b: Sequence[str] = (),
    varied: Collection[str] = (),
) -> list[str]:
    """Returns what differs although neither config asks for it, as `kernel (6.1 against 6.12)`.

    `varied` names what the configs set apart beside their arguments, as `Request.all_settings` does.
    What only one of the boots recorded is not a difference.
    """
    asked = set(arguments_a) ^ set(arguments_b)
    # Whatever their source, other mitigation arguments account for other states. They are named below.
    changed = asked | (set(_arguments(a)) ^ set(_arguments(b)))
    names = {parameter_name(argument) for argument in changed}
    facts = {name: pair for name, pair in _platform_facts(a, b).items() if name not in varied}
    if a.windows and b.windows:
        facts |= windows.paired_facts(a.windows, b.windows, varied)
        for name in windows.accounted_for(a.windows, b.windows, varied):
            facts.pop(name, None)
    if "dis_ucode_ldr" in names:
        facts.pop("microcode", None)
    # What an attribute does is its maker's secret, so one that was varied may account for any of these.
    # So may a file under the CPUs' own folder.
    sets_cpus = any(name.startswith(_ATTRIBUTE) or "/system/cpu/" in name for name in varied)
    if not sets_cpus and not any(name.startswith(_FREQUENCY) for name in names):
        clocks = {"governor": (a.governor, b.governor), "turbo": (on_or_off(a.turbo), on_or_off(b.turbo))}
        facts |= {name: pair for name, pair in clocks.items() if name not in varied}
    stops_smt = any(map(may_stop_smt, asked)) or any(label in varied for label in windows.SMT_LABELS)
    if not sets_cpus and not names.intersection(_CPU_COUNT) and not stops_smt:
        facts["SMT"] = (on_or_off(a.smt_active), on_or_off(b.smt_active))
        if a.smt_active == b.smt_active:
            facts["online CPUs"] = (a.online_cpus, b.online_cpus)
    if a.cmdline and b.cmdline:
        facts["other arguments"] = _unasked_arguments(a, b, {*arguments_a, *arguments_b})
    found = [
        f"{name} ({ours} against {theirs})" for name, (ours, theirs) in facts.items() if _differ(ours, theirs)
    ]
    if not found and (a.windows or not varied) and not any(map(_may_change_mitigations, changed)):
        found += _state_differences(a, b, varied)
    if not found and not varied and not changed:
        read = ((name, ours, b.settings.get(name, "")) for name, ours in a.settings.items())
        found += [f"{name} ({ours} against {theirs})" for name, ours, theirs in read if _differ(ours, theirs)]
    return found + _in_vm(a, b, is_same_config=not (found or varied or changed))


def _in_vm(a: ObservedState, b: ObservedState, is_same_config: bool) -> list[str]:
    """The host's config can change the CPU that the VM sees, but not its kernel or its size."""
    found = all_differences(a.vm, b.vm) if a.vm and b.vm else {}
    return [
        f"the VM's {name} ({ours} against {theirs})"
        for name, (ours, theirs) in found.items()
        if is_same_config or name in ("kernel", "memory", "online CPUs")
    ]


def all_differences(a: ObservedState, b: ObservedState) -> dict[str, tuple[str, str]]:
    """Returns both readings of all that differs, by name, whatever may account for it."""
    facts = _platform_facts(a, b) | {
        "SMT": (on_or_off(a.smt_active), on_or_off(b.smt_active)),
        "online CPUs": (a.online_cpus, b.online_cpus),
        "governor": (a.governor, b.governor),
        "turbo": (on_or_off(a.turbo), on_or_off(b.turbo)),
    }
    if a.cmdline and b.cmdline:
        facts["kernel arguments"] = _unasked_arguments(a, b, set())
    if a.windows and b.windows:
        facts |= windows.paired_facts(a.windows, b.windows, ())
    facts |= {name: (ours, b.settings.get(name, "")) for name, ours in a.settings.items()}
    if a.vm and b.vm:
        facts |= {f"the VM's {name}": pair for name, pair in all_differences(a.vm, b.vm).items()}
    # A newer kernel may know of a vulnerability that the older one did not.
    for name in (
        sorted(a.vulnerabilities | b.vulnerabilities) if a.vulnerabilities and b.vulnerabilities else ()
    ):
        if not same_status(name, a, b):
            facts[name] = (
                a.vulnerabilities.get(name, "not reported"),
                b.vulnerabilities.get(name, "not reported"),
            )
    return {name: pair for name, pair in facts.items() if _differ(*pair)}


def same_status(name: str, a: ObservedState, b: ObservedState) -> bool:
    """Says whether two boots agree on one vulnerability, leaving aside whether KVM happened to be in use."""
    ours, theirs = plain(a.vulnerabilities.get(name, "")), plain(b.vulnerabilities.get(name, ""))
    if name in _KVM_SWITCHES and ours and theirs and ours != theirs:
        modes = {read_mode(_KVM_SWITCHES[name], state) for state in (a, b)}
        return len(modes if UNAFFECTED in modes else modes - {IDLE}) <= 1
    return ours == theirs


def _platform_facts(a: ObservedState, b: ObservedState) -> dict[str, tuple[str, str]]:
    return {
        "CPU": (a.cpu.name, b.cpu.name),
        "kernel": (a.kernel, b.kernel) if a.kernel != b.kernel else (a.kernel_build, b.kernel_build),
        "BIOS": _bios_pair(a.bios_build, b.bios_build),
        "microcode": (_microcode(a), _microcode(b)),
        **{
            attribute_label(name): (
                a.bios_attributes.get(name, UNCHANGED),
                b.bios_attributes.get(name, UNCHANGED),
            )
            for name in sorted(a.bios_attributes | b.bios_attributes)
        },
    }


def _bios_pair(a: BiosBuild, b: BiosBuild) -> tuple[str, str]:
    if a.version != b.version:
        return a.name, b.name
    return ("", "") if a.agrees_with(b) else (str(a), str(b))


def _effect(state: ObservedState) -> tuple[object, ...]:
    passed = [item for item in _arguments(state) if not is_mitigation_argument(item) or _unseen(item, state)]
    machine = (state.platform, state.smt_active, state.online_cpus)
    on_windows = windows.effect(state.windows, state.cpu.vendor) if state.windows else ()
    return set(state.vulnerabilities), set(state.flags), machine, passed, on_windows


def _unseen(argument: str, state: ObservedState) -> bool:
    """Says whether it changes the kernel in a way that no status shows."""
    name, value = setting(argument)
    if name == "retbleed":
        return "unret" in value and read_mode(SWITCHES[name], state) in ("ibrs", "eibrs", OFF)
    return (name, value.partition(",")[0]) in (("l1d_flush", "on"), ("spectre_v2_user", "seccomp"))


def _arguments(state: ObservedState) -> list[str]:
    masks = (*TIMER_MASKS, LATE_MICROCODE_MASK)
    arguments = (item for item in split_arguments(state.cmdline) if item not in masks)
    return [item for item in arguments if parameter_name(item) not in _BOOKKEEPING]


def _unasked_arguments(a: ObservedState, b: ObservedState, asked: set[str]) -> tuple[str, str]:
    # A config's argument may take the place of the host's own of that name.
    names = {parameter_name(argument) for argument in asked}
    ours, theirs = (
        [item for item in _arguments(side) if parameter_name(item) not in names] for side in (a, b)
    )
    if have_other_keys(a.cmdline, b.cmdline):
        ours, theirs = list(map(without_digest, ours)), list(map(without_digest, theirs))
    return (
        join_arguments(item for item in ours if item not in theirs) or "none",
        join_arguments(item for item in theirs if item not in ours) or "none",
    )


def _state_differences(a: ObservedState, b: ObservedState, varied: Collection[str]) -> Iterator[str]:
    for name in sorted(a.vulnerabilities.keys() & b.vulnerabilities.keys()):
        ours, theirs = a.vulnerabilities[name], b.vulnerabilities[name]
        if not same_status(name, a, b) and not windows.may_change(name, varied):
            yield f"{name} ({ours} against {theirs})"
    if a.flags and b.flags and set(a.flags) != set(b.flags):
        ours, theirs = (" ".join(sorted(set(x.flags) - set(y.flags))) or "none" for x, y in ((a, b), (b, a)))
        yield f"CPU flags ({ours} against {theirs})"


def _may_change_mitigations(argument: str) -> bool:
    name = parameter_name(argument)
    # `no...` covers the many switches that hide a CPU feature, such as nosmap.
    hides_features = name.startswith("no") or name in (*_FLAG_MASKS, *_CPU_COUNT, "dis_ucode_ldr")
    return hides_features or is_mitigation_argument(argument)


def _microcode(state: ObservedState) -> str:
    return ", ".join(sorted(state.microcode))


def _differ(ours: str, theirs: str) -> bool:
    return bool(ours and theirs) and ours != theirs
