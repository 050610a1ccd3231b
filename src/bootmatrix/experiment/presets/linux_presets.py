"""The arguments that a preset comes to, for the kernel that its config boots."""

import re
from dataclasses import dataclass

from bootmatrix.axes.config import Config
from bootmatrix.axes.kernel.axis import supplied_kernel
from bootmatrix.axes.kernel.keys import Kernel
from bootmatrix.experiment.presets.linux_defaults import LOCKED, LinuxDefaults, switched_off
from bootmatrix.mitigations.linux.checks.modes import ABSENT, UNAFFECTED
from bootmatrix.mitigations.linux.checks.switches import SWITCHES
from bootmatrix.mitigations.linux.known import VECTOR_OPT_OUTS, setting
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.mitigations.linux.releases import WITH_ATTACK_VECTORS, WITH_MITIGATIONS_PARAMETER, is_at_least

_KERNEL, _USER, _HOST, _GUEST, _THREAD = VECTOR_OPT_OUTS
_GIVEN_UP = {
    "full": (),
    "single-user": (_USER, _HOST, _GUEST, _THREAD),
    "shared-host": (_HOST, _GUEST),
    "hypervisor": (_KERNEL, _USER),
}
"""The attack vectors that each preset does not defend."""


@dataclass(frozen=True)
class _Target:
    has_mitigations_parameter: bool
    has_attack_vectors: bool
    switchable: list[str]


def linux_cmdline(config: Config, defaults: LinuxDefaults) -> str:
    """The config's own arguments come last, and replace those of the preset that they contradict."""
    target, own = _target(config, defaults), config.arguments
    if config.preset == "off":
        wanted = _all_off(target, own)
    else:
        wanted = _defending(_GIVEN_UP[str(config.preset)], target, defaults)
    named = {setting(argument)[0] for argument in own}
    kept = [each for each in wanted if setting(each)[0] not in named and not lint_arguments([each, *own])]
    return " ".join(filter(None, [*kept, config.cmdline]))


def _all_off(target: _Target, own: list[str]) -> list[str]:
    # Before 6.16, mitigations=off overrules an argument that turns one back on.
    keeps_one = any(name in SWITCHES and value not in ("off", "") for name, value in map(setting, own))
    if target.has_mitigations_parameter and not keeps_one:
        return ["mitigations=off"]
    return list(map(switched_off, target.switchable))


def _defending(given_up: tuple[str, ...], target: _Target, defaults: LinuxDefaults) -> list[str]:
    stops_smt = _THREAD not in given_up
    needless = [each for each in target.switchable if set(SWITCHES[each].opt_outs) <= set(given_up)]
    if target.has_attack_vectors:
        arguments = [",".join(["mitigations=auto", *["nosmt"] * stops_smt, *given_up])]
        # The first kernels with attack vectors do not apply them to VMSCAPE.
        arguments += ["vmscape=off"] * ("vmscape" in needless)
        # The kernel drops BHI along with guests, although a program can use it against the kernel.
        drops_bhi = _HOST in given_up and _KERNEL not in given_up and "spectre_bhi" in target.switchable
        return arguments + ["spectre_bhi=on"] * drops_bhi
    if target.has_mitigations_parameter:
        smt = ["mitigations=auto,nosmt"]
    else:
        smt = ["nosmt"] * any(defaults.modes[each] not in (ABSENT, UNAFFECTED) for each in ("l1tf", "mds"))
    return [*smt * stops_smt, *map(switched_off, needless)]


def _target(config: Config, defaults: LinuxDefaults) -> _Target:
    state = defaults.state
    release = _other_release(config.kernel, state.kernel)
    if release or config.microcode or config.bios:
        # What runs with another kernel or microcode is unknown, so all that may is switched.
        never = (UNAFFECTED, LOCKED) if release else (UNAFFECTED, LOCKED, ABSENT)
        switchable = [parameter for parameter, mode in defaults.modes.items() if mode not in never]
    else:
        switchable = defaults.switchable
    if release:
        return _Target(
            is_at_least(release, WITH_MITIGATIONS_PARAMETER),
            is_at_least(release, WITH_ATTACK_VECTORS),
            switchable,
        )
    # `mitigations=` was released, and backported, along with the MDS mitigation.
    has_parameter = "mds" in state.vulnerabilities or is_at_least(state.kernel, WITH_MITIGATIONS_PARAMETER)
    logs_vectors = any("Enabled attack vectors" in line for line in state.kernel_log)
    return _Target(has_parameter, logs_vectors or is_at_least(state.kernel, WITH_ATTACK_VECTORS), switchable)


def _other_release(kernel: Kernel | None, running: str) -> str:
    """Or as much of it as the config gives. Nothing for the running kernel."""
    if kernel is None:
        return ""
    if kernel.files:
        return supplied_kernel(kernel).release
    return "" if re.match(rf"{re.escape(kernel.version)}([.+~_-]|$)", running) else kernel.version
