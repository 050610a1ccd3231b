"""Waiting, before a test boot is measured, until the host is quiet."""

from bootmatrix.host.host import Host
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import QUIET_PERCENT


def settle_script(host: Host) -> str:
    return host.script(
        "settle",
        settle_seconds=host.settings.settle_seconds,
        quiet_seconds=host.settings.quiet_seconds,
        quiet_percent=QUIET_PERCENT,
    )


def longest_settling(host: Host) -> int:
    return host.settings.settle_seconds + 2 * host.settings.quiet_seconds


def read_load(sections: Sections) -> int | None:
    text = sections["load"].strip()
    return max(int(text), 0) if text.removeprefix("-").isdecimal() else None
