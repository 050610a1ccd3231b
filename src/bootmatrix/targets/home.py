"""Bringing a host back to its default entry, or to its own Windows settings."""

from bootmatrix.host.host import Host
from bootmatrix.host.recovery import read_whereabouts, reboot
from bootmatrix.targets.linux.boot_methods.interface import Loader
from bootmatrix.targets.linux.one_shot import run_with_retries
from bootmatrix.targets.windows.restore import restore_windows
from bootmatrix.util.errors import BootmatrixError

_MOST_REBOOTS = 2


def go_home(host: Host, loader: Loader | None) -> bool:
    """Returns only when the host is seen to be home with no entry of ours. True if that took a reboot."""
    if host.is_windows:
        return restore_windows(host)
    disarming = host.script("whereabouts") + (loader.disarm_script() if loader else "")
    for reboots in range(_MOST_REBOOTS + 1):
        where = read_whereabouts(run_with_retries(host, disarming, "remove the one-shot entry"))
        if where.token is None:
            return reboots > 0
        if reboots < _MOST_REBOOTS:
            reboot(host, where.boot_id)
    raise BootmatrixError(
        "the host keeps starting a test boot. Look for a copy of our entry in its boot menu"
    )


def leave(host: Host) -> None:
    """Take away the test boots' files, the dead-man timer and the claim. The host must be home."""
    text = host.script("placed_remove") + host.script("dead_man_remove") + host.script("claim_release")
    run_with_retries(host, text, "release the host")
