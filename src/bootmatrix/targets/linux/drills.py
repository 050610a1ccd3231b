"""The faults of a rehearsal on Linux."""

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import run_with_retries
from bootmatrix.mitigations.linux.cmdline import split_words
from bootmatrix.targets.drills import Aftermath, Drills, Guards
from bootmatrix.targets.linux.shell import script


class LinuxDrills(Drills):
    def flush(self, host: Host) -> None:
        host.run("sync\n", "sync the disks")

    def arguments(self, cmdline: str, *, with_watchdog: bool) -> tuple[list[str], list[str]]:
        # A crash kernel would take over the panic, and leave a dump of all memory on the disk.
        for_dumps = [word for word in split_words(cmdline) if word.startswith("crashkernel=")]
        return [] if with_watchdog else ["systemd.watchdog_sec=0"], for_dumps

    def guards(self, host: Host, watchdog_wait: int) -> Guards:
        text = script("drill_guards", watchdog_wait=watchdog_wait)
        found = host.run(text, "see the watchdog armed", SCRIPT_SECONDS + watchdog_wait)
        # With a negative time-out, the kernel reboots at once.
        panic = int(found["panic"] or 0)
        return Guards(
            watchdog_seconds=int(found["watchdog_timeout"] or 0),
            is_software_watchdog=found["watchdog"] == "Software Watchdog",
            panic_seconds=max(panic, 0) if panic else None,
            can_stall=bool(found["freezer"]),
        )

    def stall(self, host: Host, seconds: int) -> None:
        text = script("drill_guards", watchdog_wait=0) + script("drill_stall", seconds=seconds)
        # The time limit also keeps the dead-man timer off for as long as the stall lasts.
        host.run(text, "stall the host", SCRIPT_SECONDS + seconds)

    def panic(self, host: Host) -> None:
        host.run(script("drill_panic"), "have the kernel panic")

    def aftermath(self, host: Host) -> Aftermath:
        found = run_with_retries(host, script("drill_aftermath"), "read how the fault ended")
        stalled = found["stalled"]
        return Aftermath(float(found["uptime"]), int(stalled) if stalled.isdecimal() else None)
