"""The configs that `attribute` generates for a Linux host."""

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.presets.linux_defaults import LOCKED, LinuxDefaults, switched_off
from bootmatrix.experiment.presets.tailored import Tailored
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.linux.checks.modes import is_on
from bootmatrix.mitigations.linux.checks.switches import BUFFER_CLEARING, SWITCHES
from bootmatrix.mitigations.linux.releases import WITH_BHI_VMEXIT, is_at_least

_FACTOR_OF = {
    "pti": "meltdown",
    "nospectre_v1": "spectre_v1",
    "spectre_bhi": "bhi",
    "spec_rstack_overflow": "return_thunk",
    "indirect_target_selection": "its",
    **dict.fromkeys(BUFFER_CLEARING, "buffer_clearing"),
    "spec_store_bypass_disable": "ssbd",
    "gather_data_sampling": "gds",
    "kvm.nx_huge_pages": "itlb_multihit",
}
"""Where it is not the parameter's name."""


def linux_shares(defaults: LinuxDefaults) -> Tailored:
    cmdlines = _parts(defaults) | _alternatives(defaults)
    configs = {
        name: Config(cmdline=cmdlines[name], share=SHARES[name]) for name in SHARES if name in cmdlines
    }
    return Tailored(configs, _omissions(defaults))


def _parts(defaults: LinuxDefaults) -> dict[str, str]:
    # On AMD, SRSO's return thunk takes the place of Retbleed's, so neither can be measured without the other.
    factor_of = _FACTOR_OF | ({"retbleed": "return_thunk"} if defaults.is_amd else {})
    arguments: dict[str, list[str]] = {}
    for parameter in defaults.switchable:
        # Enhanced IBRS belongs to spectre_v2, and stays on whatever `retbleed` says.
        if (parameter, defaults.modes[parameter]) != ("retbleed", "eibrs"):
            name = f"{factor_of.get(parameter, parameter)}-off"
            arguments.setdefault(name, []).append(switched_off(parameter))
    return {name: " ".join(each) for name, each in arguments.items()}


def _alternatives(defaults: LinuxDefaults) -> dict[str, str]:
    modes, state, built_with = defaults.modes, defaults.state, defaults.evidence.built_with
    srso = decode_vulnerability("spec_rstack_overflow", state.vulnerabilities.get("spec_rstack_overflow", ""))
    offers = {
        "spectre_v2-retpoline": (
            "spectre_v2=retpoline",
            modes["spectre_v2"] == "ibrs" and built_with("RETPOLINE") is not False,
        ),
        "retbleed-stuff": (
            "retbleed=stuff",
            modes["retbleed"] == "ibrs" and built_with("CALL_DEPTH_TRACKING"),
        ),
        "bhi-vmexit": (
            "spectre_bhi=vmexit",
            modes["spectre_bhi"] == "loop" and is_at_least(state.kernel, WITH_BHI_VMEXIT),
        ),
        "return_thunk-unret": (
            "spec_rstack_overflow=off",
            modes["retbleed"] == "unret" and is_on(modes["spec_rstack_overflow"]),
        ),
        # Unlike Safe RET, it does not start without its microcode.
        "return_thunk-vmexit": (
            "spec_rstack_overflow=ibpb-vmexit",
            modes["spec_rstack_overflow"] == "safe-ret" and srso.protected and built_with("IBPB_ENTRY"),
        ),
        # On other CPUs, guests can reach the bug and `vmexit` keeps the thunks.
        "its-vmexit": (
            "indirect_target_selection=vmexit",
            is_on(modes["indirect_target_selection"]) and "its_native_only" in state.bugs,
        ),
        "tsa-vm": ("tsa=vm", modes["tsa"] == "on" and "attempted" not in state.vulnerabilities["tsa"]),
        "ssbd-prctl": ("spec_store_bypass_disable=prctl", modes["spec_store_bypass_disable"] == "seccomp"),
    }
    return {name: cmdline for name, (cmdline, is_offered) in offers.items() if is_offered}


def _omissions(defaults: LinuxDefaults) -> list[str]:
    notes = [
        f"{SWITCHES[parameter].file} is not measured: the firmware has locked its mitigation on"
        for parameter, mode in defaults.modes.items()
        if mode == LOCKED
    ]
    if defaults.modes["retbleed"] == "ibrs" and not defaults.evidence.built_with("CALL_DEPTH_TRACKING"):
        reason = (
            "the kernel was built without call depth tracking"
            if defaults.state.kernel_config
            else f"without /boot/config-{defaults.state.kernel}, it is unknown whether the kernel has it"
        )
        notes.append(f"retbleed=stuff is not tried: {reason}")
    if not defaults.state.vulnerabilities:
        notes.append("the kernel reports no vulnerability files")
    return notes
