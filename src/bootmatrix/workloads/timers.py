"""Which systemd timers started other work during a workload's timed runs."""

import re

from bootmatrix.host.remote.scripts import Sections

_FIRED = "LastTriggerUSecMonotonic"


def fired_timers(before: str, after: str) -> list[str]:
    """Takes what `systemctl show` printed around the runs. A timer is `running` while its service is."""
    earlier, later = _by_name(before), _by_name(after)
    busy = {name for name, timer in earlier.items() if timer["SubState"] == "running"}
    fired = {
        name
        for name, timer in later.items()
        if timer[_FIRED] not in ("", "0", earlier.get(name, Sections())[_FIRED])
    }
    return sorted(busy | fired)


def _by_name(shown: str) -> dict[str, Sections]:
    timers = (Sections(re.findall(r"^(\w+)=(.*)$", block, re.M)) for block in shown.split("\n\n"))
    return {timer["Id"]: timer for timer in timers if timer["Id"]}
