"""One experiment for Linux and Windows hosts: which part of a config is for which."""

from bootmatrix.experiment.model import Config
from bootmatrix.host.shell import System


def part_for(config: Config, system: System) -> Config:
    other = {"cmdline": "", "kernel": None, "microcode": None} if system == "windows" else {"windows": None}
    return config.model_copy(update=other)


def why_not_on(config: Config, system: System) -> str:
    """Where its part is empty, a config would be the default under another name."""
    if system == "windows" and config.microcode:
        return "only for Linux: microcode on Windows comes from an update or from the BIOS"
    if system not in config.not_for:
        return ""
    return "only for Linux, since it has no `windows`" if system == "windows" else "only for Windows"
