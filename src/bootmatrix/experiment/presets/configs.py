"""An experiment's configs as one host boots them."""

from collections.abc import Mapping

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import is_from_a_survey
from bootmatrix.experiment.model import ResolvedConfigs
from bootmatrix.experiment.presets.linux import LinuxDefaults, linux_cmdline, linux_shares
from bootmatrix.experiment.presets.windows import WindowsDefaults, windows_settings, windows_shares
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.readings import facts_from
from bootmatrix.util.errors import BootmatrixError


def needs_survey(config: Config) -> bool:
    return config.preset not in (None, "default")


def resolve_presets(configs: Mapping[str, Config], state: ObservedState) -> ResolvedConfigs:
    """Returns only the configs that have a preset."""
    found, defaults = ResolvedConfigs(), _defaults(state)
    for name, config in configs.items():
        if not config.preset:
            continue
        resolved = found.configs[name] = config.model_copy(update={"preset": None})
        if needs_survey(config) and isinstance(defaults, LinuxDefaults):
            resolved.cmdline = linux_cmdline(config, defaults)
        elif needs_survey(config) and isinstance(defaults, WindowsDefaults):
            resolved.windows, notes = windows_settings(config, defaults)
            found.notes += [f"in {name}, {note}" for note in notes]
    return found


def generate_shares(state: ObservedState) -> ResolvedConfigs:
    """Returns a config for each factor off alone, and for its cheaper forms."""
    defaults = _defaults(state)
    if isinstance(defaults, WindowsDefaults):
        found, hiding = windows_shares(defaults), "a registry override" * defaults.has_override
    else:
        found, hiding = linux_shares(defaults), " ".join(defaults.own_arguments) * defaults.is_inferred
    if hiding:
        found.notes.append(f"it runs with {hiding}, so what is active by default is inferred from its CPU")
    return found


def resolve_config(name: str, config: Config, state: ObservedState) -> Config:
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
