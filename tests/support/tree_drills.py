"""A simulated host with a watchdog and a running dead-man timer, which can be stalled and made to panic.

The scripts of those two faults are cut out, as the one that reboots is. `set_rungs` breaks a rung.
"""

import json
import re

from support.tree_host import TreeHost

from bootmatrix.targets.linux.shell import script

WATCHDOG = "sys/class/watchdog/watchdog0"
FREEZER = "sys/fs/cgroup/init.scope/cgroup.freeze"
STALLED = "var/lib/bootmatrix/stalled"
_UPTIME = 20
_FIRMWARE_SECONDS = 200


class DrilledHost(TreeHost):
    clock = None
    """A test's clock, on which a reset takes as long as a server's."""

    def set_rungs(self, *, watchdog="iTCO_wdt", broken=()):
        """Any of dead_man, its mark, arming, watchdog, sysctl, sysrq and self_reset can be broken."""
        (self.folder / "broken").write_text(json.dumps(broken))
        self.write({FREEZER: "0\n"} | ({f"{WATCHDOG}/identity": f"{watchdog}\n"} if watchdog else {}))
        return self

    @property
    def faults(self):
        file = self.folder / "faults"
        return file.read_text().split() if file.exists() else []

    def _execute(self, text, time_limit):
        broken = json.loads((self.folder / "broken").read_text())
        has_watchdog = (self.root / WATCHDOG).exists() and "arming" not in broken
        timeout, panic = self._argument("systemd.watchdog_sec") * has_watchdog, self._argument("panic")
        self.write({"proc/sys/kernel/panic": f"{0 if 'sysctl' in broken else panic}\n"})
        if has_watchdog:
            state = "active" if timeout else "inactive"
            self.write({f"{WATCHDOG}/state": f"{state}\n", f"{WATCHDOG}/timeout": f"{timeout}\n"})
        bite = timeout * 3 // 4 * ("watchdog" not in broken)
        stalls, panics = "# bootmatrix drill_stall" in text, script("drill_panic") in text
        if stalls:
            seconds = re.search(r"^seconds=(\d+)", text, re.M)[1]
            text = text.replace(script("drill_stall", seconds=seconds), "")
        reply = super()._execute(text.replace(script("drill_panic"), ""), time_limit)
        if stalls:
            self._note("stall")
            self.write({STALLED: f"0\n{bite or 3}\n"})
            self._reset_after(bite)
        elif panics and "sysrq" not in broken:
            self._note("panic")
            self.set(down="No route to host")
            self._reset_after(bite if "self_reset" in broken else panic)
        elif "\ndead_man_seconds=30\n" in text and "dead_man" not in broken:
            self.set(pending=["reboot" if "mark" in broken else "dead_man", 1])
        return reply

    def _argument(self, name):
        return int([0, *re.findall(rf" {re.escape(name)}=(\d+)", self.cmdline)][-1])

    def _note(self, fault):
        (self.folder / "faults").write_text(" ".join([*self.faults, fault]))

    def _reset_after(self, seconds):
        if seconds:
            self._delay = seconds + _FIRMWARE_SECONDS + _UPTIME
            self.set(pending=["reboot", 1])

    def _boot(self, state):
        super()._boot(state)
        if self.clock:
            self.clock.now += vars(self).pop("_delay", 0)
