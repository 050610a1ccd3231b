"""An experiment's configs as one host boots them."""

from collections.abc import Mapping

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import is_from_a_survey
from bootmatrix.experiment.presets.linux_defaults import LinuxDefaults
from bootmatrix.experiment.presets.linux_presets import linux_cmdline
from bootmatrix.experiment.presets.linux_shares import linux_shares
from bootmatrix.experiment.presets.tailored import Tailored
from bootmatrix.experiment.presets.windows_defaults import WindowsDefaults
from bootmatrix.experiment.presets.windows_presets import windows_settings
from bootmatrix.experiment.presets.windows_shares import windows_shares
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.words import facts_from
from bootmatrix.util.errors import BootmatrixError


def needs_survey(config: Config) -> bool:
    return config.preset not in (None, "default")


def resolve_presets(configs: Mapping[str, Config], state: ObservedState) -> Tailored:
    """Only the configs that have one."""
    tailored, defaults = Tailored(), _defaults(state)
    for name, config in configs.items():
        if not config.preset:
            continue
        resolved = tailored.configs[name] = config.model_copy(update={"preset": None})
        if needs_survey(config) and isinstance(defaults, LinuxDefaults):
            resolved.cmdline = linux_cmdline(config, defaults)
        elif needs_survey(config) and isinstance(defaults, WindowsDefaults):
            resolved.windows, notes = windows_settings(config, defaults)
            tailored.notes += [f"in {name}, {note}" for note in notes]
    return tailored


def generate_shares(state: ObservedState) -> Tailored:
    """Each factor off alone, and its cheaper forms."""
    defaults = _defaults(state)
    if isinstance(defaults, WindowsDefaults):
        tailored, hiding = windows_shares(defaults), "a registry override" * defaults.has_override
    else:
        tailored, hiding = linux_shares(defaults), " ".join(defaults.own_arguments) * defaults.is_inferred
    if hiding:
        tailored.notes.append(f"it runs with {hiding}, so what is active by default is inferred from its CPU")
    return tailored


def tailor_one(name: str, config: Config, state: ObservedState) -> Config:
    if not is_from_a_survey(config):
        return resolve_presets({name: config}, state).configs.get(name, config)
    generated = generate_shares(state).configs
    if name not in generated:
        raise BootmatrixError(f"this host has no config '{name}'. It has: {', '.join(generated) or 'none'}")
    return generated[name]


def _defaults(state: ObservedState) -> LinuxDefaults | WindowsDefaults:
    if state.windows:
        return WindowsDefaults(state, facts_from(state.windows, state.cpu))
    return LinuxDefaults(state)
