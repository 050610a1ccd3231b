"""The kernel arguments that presets and `attribute` come to on one Linux host."""

import re
from dataclasses import dataclass
from functools import cached_property

from bootmatrix.axes.config import Config
from bootmatrix.axes.kernel.axis import Kernel, supplied_kernel
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.model import ResolvedConfigs
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.linux import switches
from bootmatrix.mitigations.linux.evidence import Evidence
from bootmatrix.mitigations.linux.parameters import VECTOR_OPT_OUTS, lint_arguments, setting
from bootmatrix.mitigations.observed import ObservedState

# Distributions backport, so an older release may have these features too.
WITH_MITIGATIONS_PARAMETER = (5, 2)
WITH_BHI_VMEXIT = (6, 11)
WITH_ATTACK_VECTORS = (6, 17)


def is_at_least(release: str, version: tuple[int, int]) -> bool:
    numbers = re.match(r"([0-9]+)(?:\.([0-9]+))?", release)
    return numbers is not None and (int(numbers[1]), int(numbers[2] or 0)) >= version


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
    **dict.fromkeys(switches.BUFFER_CLEARING, (*switches.BUFFER_CLEARING, "tsx")),
    "l1tf": ("kvm_intel.vmentry_l1d_flush",),
}
_NEEDED_FLAGS = {"spec_store_bypass_disable": "ssbd", "spectre_v2_user": "ibpb", "vmscape": "ibpb"}


def switched_off(parameter: str) -> str:
    return parameter if parameter == "nospectre_v1" else f"{parameter}=off"


class LinuxDefaults:
    """Holds each mitigation's default mode: as observed, or inferred where the host's arguments hide it."""

    def __init__(self, state: ObservedState) -> None:
        self.state = state
        found = Evidence([], {}, state, None)
        self.own_arguments = [argument for argument in found.inherited if argument not in found.built_in]
        self.evidence = Evidence(self.own_arguments, {}, state, None)

    @cached_property
    def modes(self) -> dict[str, str]:
        return {parameter: self._mode(parameter) for parameter in switches.SWITCHES}

    @property
    def is_inferred(self) -> bool:
        return any(mode != self.evidence.mode(parameter) for parameter, mode in self.modes.items())

    @property
    def switchable(self) -> list[str]:
        """Returns the parameters of the mitigations that run and can be turned off."""
        return [
            parameter for parameter, mode in self.modes.items() if switches.is_on(mode) and mode != LOCKED
        ]

    @property
    def is_amd(self) -> bool:
        vendor = self.state.cpu.vendor
        return vendor in ("AuthenticAMD", "HygonGenuine") or self.evidence.mode("retbleed") in (
            "unret",
            "ibpb",
        )

    def _mode(self, parameter: str) -> str:
        evidence, switch = self.evidence, switches.SWITCHES[parameter]
        if not self._is_hidden(parameter):
            return evidence.mode(parameter)
        if parameter == "pti" and evidence.observed.vulnerabilities["meltdown"].startswith("Not affected"):
            return switches.UNAFFECTED
        lacks_flag = parameter in _NEEDED_FLAGS and not evidence.has(_NEEDED_FLAGS[parameter])
        if lacks_flag or any(evidence.built_with(symbol) is False for symbol in switch.symbols):
            return switches.OFF
        return self._chosen_by_the_kernel(parameter)

    def _is_hidden(self, parameter: str) -> bool:
        evidence, mode = self.evidence, self.evidence.mode(parameter)
        if mode in (switches.ABSENT, switches.UNAFFECTED, switches.UNKNOWN, LOCKED):
            return False
        if mode == switches.IDLE:
            causes = {"tsx_async_abort": "tsx", "spec_rstack_overflow": "nosmt", "spectre_bhi": "spectre_v2"}
            return parameter in causes and bool(evidence.given(causes[parameter]))
        # Safe RET runs without its microcode too.
        if mode == switches.NO_MICROCODE and parameter != "spec_rstack_overflow":
            return False
        return bool(evidence.opt_outs) or any(map(evidence.given, (parameter, *_MOVED_BY.get(parameter, ()))))

    def _chosen_by_the_kernel(self, parameter: str) -> str:
        has_retbleed = self.evidence.mode("retbleed") not in (switches.ABSENT, switches.UNAFFECTED)
        if self.evidence.has("ibrs_enhanced"):
            base = "eibrs"
        else:
            base = "ibrs" if has_retbleed and self.evidence.has("ibrs") and not self.is_amd else "retpoline"
        return {
            "spectre_v2": base,
            "spectre_bhi": switches.IDLE if base == "retpoline" else switches.REWORDED,
            "retbleed": "unret" if self.is_amd else switches.OFF if base == "retpoline" else base,
        }.get(parameter, switches.REWORDED)


_KERNEL, _USER, _HOST, _GUEST, _THREAD = VECTOR_OPT_OUTS
_GIVEN_UP = {
    "full": (),
    "single-user": (_USER, _HOST, _GUEST, _THREAD),
    "shared-host": (_HOST, _GUEST),
    "hypervisor": (_KERNEL, _USER),
}
"""Each preset leaves these attack vectors undefended."""


@dataclass(frozen=True)
class _KernelOffers:
    has_mitigations_parameter: bool
    has_attack_vectors: bool
    switchable: list[str]


def linux_cmdline(config: Config, defaults: LinuxDefaults) -> str:
    """The config's own arguments come last, and replace those of the preset that they contradict."""
    offers, own = _kernel_offers(config, defaults), config.arguments
    if config.preset == "off":
        wanted = _all_off(offers, own)
    else:
        wanted = _defending(_GIVEN_UP[str(config.preset)], offers, defaults)
    named = {setting(argument)[0] for argument in own}
    kept = [each for each in wanted if setting(each)[0] not in named and not lint_arguments([each, *own])]
    return " ".join(filter(None, [*kept, config.cmdline]))


def _all_off(offers: _KernelOffers, own: list[str]) -> list[str]:
    # Before 6.16, mitigations=off overrules an argument that turns one back on.
    keeps_one = any(
        name in switches.SWITCHES and value not in ("off", "") for name, value in map(setting, own)
    )
    if offers.has_mitigations_parameter and not keeps_one:
        return ["mitigations=off"]
    return list(map(switched_off, offers.switchable))


def _defending(given_up: tuple[str, ...], offers: _KernelOffers, defaults: LinuxDefaults) -> list[str]:
    stops_smt = _THREAD not in given_up
    needless = [each for each in offers.switchable if set(switches.SWITCHES[each].opt_outs) <= set(given_up)]
    if offers.has_attack_vectors:
        arguments = [",".join(["mitigations=auto", *["nosmt"] * stops_smt, *given_up])]
        # The first kernels with attack vectors do not apply them to VMSCAPE.
        arguments += ["vmscape=off"] * ("vmscape" in needless)
        # The kernel drops BHI along with guests, although a program can use it against the kernel.
        drops_bhi = _HOST in given_up and _KERNEL not in given_up and "spectre_bhi" in offers.switchable
        return arguments + ["spectre_bhi=on"] * drops_bhi
    if offers.has_mitigations_parameter:
        smt = ["mitigations=auto,nosmt"]
    else:
        smt = ["nosmt"] * any(
            defaults.modes[each] not in (switches.ABSENT, switches.UNAFFECTED) for each in ("l1tf", "mds")
        )
    return [*smt * stops_smt, *map(switched_off, needless)]


def _kernel_offers(config: Config, defaults: LinuxDefaults) -> _KernelOffers:
    state = defaults.state
    release = _other_release(config.kernel, state.kernel)
    if release or config.microcode or config.bios:
        # What runs with another kernel or microcode is unknown, so all that may is switched.
        never = (switches.UNAFFECTED, LOCKED) if release else (switches.UNAFFECTED, LOCKED, switches.ABSENT)
        switchable = [parameter for parameter, mode in defaults.modes.items() if mode not in never]
    else:
        switchable = defaults.switchable
    if release:
        return _KernelOffers(
            is_at_least(release, WITH_MITIGATIONS_PARAMETER),
            is_at_least(release, WITH_ATTACK_VECTORS),
            switchable,
        )
    # `mitigations=` was released, and backported, along with the MDS mitigation.
    has_parameter = "mds" in state.vulnerabilities or is_at_least(state.kernel, WITH_MITIGATIONS_PARAMETER)
    logs_vectors = any("Enabled attack vectors" in line for line in state.kernel_log)
    return _KernelOffers(
        has_parameter, logs_vectors or is_at_least(state.kernel, WITH_ATTACK_VECTORS), switchable
    )


def _other_release(kernel: Kernel | None, running: str) -> str:
    """Returns as much of another kernel's release as the config gives, and "" for the running kernel."""
    if kernel is None:
        return ""
    if kernel.source:
        return kernel.source.version()
    if kernel.files:
        return supplied_kernel(kernel).release
    return "" if re.match(rf"{re.escape(kernel.version)}([.+~_-]|$)", running) else kernel.version


_FACTOR_OF = {
    "pti": "meltdown",
    "nospectre_v1": "spectre_v1",
    "spectre_bhi": "bhi",
    "spec_rstack_overflow": "return_thunk",
    "indirect_target_selection": "its",
    **dict.fromkeys(switches.BUFFER_CLEARING, "buffer_clearing"),
    "spec_store_bypass_disable": "ssbd",
    "gather_data_sampling": "gds",
    "kvm.nx_huge_pages": "itlb_multihit",
}
"""A parameter that is not listed here is a factor of its own name."""


def linux_shares(defaults: LinuxDefaults) -> ResolvedConfigs:
    cmdlines = _parts(defaults) | _alternatives(defaults)
    configs = {
        name: Config(cmdline=cmdlines[name], share=SHARES[name]) for name in SHARES if name in cmdlines
    }
    return ResolvedConfigs(configs, _omissions(defaults))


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
            modes["retbleed"] == "unret" and switches.is_on(modes["spec_rstack_overflow"]),
        ),
        # Unlike Safe RET, it does not start without its microcode.
        "return_thunk-vmexit": (
            "spec_rstack_overflow=ibpb-vmexit",
            modes["spec_rstack_overflow"] == "safe-ret" and srso.protected and built_with("IBPB_ENTRY"),
        ),
        # On other CPUs, guests can reach the bug and `vmexit` keeps the thunks.
        "its-vmexit": (
            "indirect_target_selection=vmexit",
            switches.is_on(modes["indirect_target_selection"]) and "its_native_only" in state.bugs,
        ),
        "tsa-vm": ("tsa=vm", modes["tsa"] == "on" and "attempted" not in state.vulnerabilities["tsa"]),
        "ssbd-prctl": ("spec_store_bypass_disable=prctl", modes["spec_store_bypass_disable"] == "seccomp"),
    }
    return {name: cmdline for name, (cmdline, is_offered) in offers.items() if is_offered}


def _omissions(defaults: LinuxDefaults) -> list[str]:
    notes = [
        f"{switches.SWITCHES[parameter].file} is not measured: the firmware has locked its mitigation on"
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
