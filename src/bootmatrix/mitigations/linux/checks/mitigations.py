"""Whether each mitigation is in the mode asked for: by name, by `mitigations=` or by default."""

from collections.abc import Iterator

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, decode_vulnerability
from bootmatrix.mitigations.linux.checks import couplings, reasons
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
    read_mode,
)
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark, no_effect
from bootmatrix.mitigations.linux.checks.switches import SWITCHES, Switch
from bootmatrix.mitigations.observed import ObservedState


def check_mitigations(evidence: Evidence) -> Iterator[Remark]:
    if not evidence.observed.vulnerabilities:
        text = "The kernel reports no vulnerability files, so its mitigations cannot be checked."
        yield Problem(text) if evidence.asked else Note(text)
        return
    left_on, left_off = [], []
    for switch in SWITCHES.values():
        mode = evidence.mode(switch.parameter)
        if request := _request(evidence, switch):
            yield from _check_named(evidence, switch, *request)
        elif switch.file == "itlb_multihit":
            continue  # It follows KVM's module options and whether a guest runs.
        elif evidence.opt_outs >= set(switch.opt_outs):
            if mode == "locked":
                yield Note(f"{evidence.reads(switch.file)}: the firmware keeps this mitigation on.")
            elif is_on(mode) and not couplings.pulled_on(evidence, switch):
                left_on.append(switch)
        elif mode == OFF and not couplings.pulled_off(evidence, switch):
            if _off_by_default(evidence, switch):
                yield Note(f"{evidence.reads(switch.file)}: this host does not mitigate it by default.")
            else:
                left_off.append(switch)
    yield from _check_unnamed(evidence, left_on, left_off)
    yield from _check_unknown_files(evidence)


def _request(evidence: Evidence, switch: Switch) -> tuple[str, str] | None:
    """The argument that sets a switch by name, and its value."""
    names = [switch.parameter]
    if switch.parameter == "l1tf" and evidence.value("l1tf") != "full,force":
        names.insert(0, "kvm_intel.vmentry_l1d_flush")
    if switch.parameter == "spectre_v2_user" and evidence.value("spectre_v2") == "on":
        names += ["spectre_v2"] if is_on(evidence.mode(switch.parameter)) else []
    for name in names:
        if (value := evidence.value(name)) is not None:
            return " ".join(evidence.given(name)), value
    return None


def _check_named(evidence: Evidence, switch: Switch, argument: str, value: str) -> Iterator[Remark]:
    mode = evidence.mode(switch.parameter)
    wanted = switch.values.get(value, (OFF,))
    forced = "force" in evidence.words(switch.parameter) and switch.file != "gather_data_sampling"
    if mode == ABSENT:
        reason = f"this kernel does not report {switch.subject}"
        yield no_effect(argument, reason) if wanted == (OFF,) else _failed(argument, reason)
    elif mode == UNAFFECTED and (switch.parameter, value) == ("pti", "on"):
        yield _failed(argument, "the CPU flags lack pti", reasons.explain(evidence, switch, value))
    elif mode == IDLE or (mode == UNAFFECTED and (not forced or switch.file == "itlb_multihit")):
        yield from _nothing_to_switch(evidence, switch, argument, mode)
    elif mode == NO_MICROCODE and wanted == (OFF,):
        yield no_effect(argument, "the microcode lacks this mitigation in any case")
    elif mode in wanted or couplings.fits_after_all(evidence, switch, value):
        yield from couplings.side_effects(evidence, switch, value)
    elif mode == UNKNOWN or (mode == REWORDED and wanted != (OFF,)):
        if switch.file not in evidence.expect:
            yield Problem(
                f"{argument} cannot be proven: {evidence.reads(switch.file)}, which does not show its mode. "
                f"If that status is right, give it under 'expect'."
            )
    else:
        yield _failed(argument, evidence.reads(switch.file), reasons.explain(evidence, switch, value))


def _nothing_to_switch(evidence: Evidence, switch: Switch, argument: str, mode: str) -> Iterator[Remark]:
    if mode == UNAFFECTED:
        yield no_effect(
            argument, f"the CPU is not affected by {'BHI' if switch.part == 'BHI' else switch.file}"
        )
    elif switch.file in ("l1tf", "itlb_multihit"):
        yield Note(f"{argument} governs what KVM does for guests, and {evidence.reads(switch.file)}.")
    else:
        yield no_effect(argument, evidence.reads(switch.file))


def _off_by_default(evidence: Evidence, switch: Switch) -> bool:
    symbols = ("MITIGATIONS", "SPECULATION_MITIGATIONS", *switch.symbols)
    if any(evidence.built_with(symbol) is False for symbol in symbols) or switch.file in evidence.expect:
        return True
    return evidence.default is not None and read_mode(switch, evidence.default) == OFF


def _check_unnamed(evidence: Evidence, left_on: list[Switch], left_off: list[Switch]) -> Iterator[Remark]:
    argument = " ".join(evidence.given("mitigations"))
    complaints = evidence.complaints("mitigations=") if argument else []
    if left_on or complaints:
        logged = "".join(f"The kernel logged {line!r}. " for line in complaints)
        yield _failed(argument, _statuses(evidence, left_on) if left_on else "the kernel refused it", logged)
    if left_off:
        yield Problem(f"The config does not turn it off, but {_statuses(evidence, left_off)}.")
    elif not evidence.arguments and evidence.default:
        changed = [switch for switch in SWITCHES.values() if _changed(evidence, evidence.default, switch)]
        if changed:
            statuses = _statuses(evidence, changed)
            yield Problem(f"The config asks for the default, but {statuses}, unlike on the default entry.")
    only_forced = "force" in evidence.words("retbleed") and evidence.value("retbleed") is None
    if only_forced and evidence.mode("retbleed") in (UNAFFECTED, ABSENT):
        yield _failed("retbleed=force", "the kernel does not treat the CPU as affected")


def _changed(evidence: Evidence, default: ObservedState, switch: Switch) -> bool:
    modes = {evidence.mode(switch.parameter), read_mode(switch, default)}
    steady = switch.file not in ("l1tf", "itlb_multihit") and all(
        is_on(mode) or mode == OFF for mode in modes
    )
    return steady and len(modes) > 1


def _check_unknown_files(evidence: Evidence) -> Iterator[Remark]:
    if evidence.value("mitigations") != "off":
        return
    for name, raw in evidence.observed.vulnerabilities.items():
        if name not in KNOWN_VULNERABILITIES and decode_vulnerability(name, raw).active:
            yield Note(f"{evidence.reads(name)} under mitigations=off. bootmatrix does not know this file.")


def _statuses(evidence: Evidence, switches: list[Switch]) -> str:
    first, *others = dict.fromkeys(switch.file for switch in switches)
    return evidence.reads(first) + (f" (likewise {', '.join(others)})" if others else "")


def _failed(argument: str, observation: str, reason: str = "") -> Problem:
    return Problem(f"{argument} did not take effect: {observation}. {reason}".strip())
