"""Trying one rung of recovery in a test boot, and telling whether it was that rung that ended the boot."""

import contextlib
import time
from dataclasses import dataclass, replace
from typing import Literal

from bootmatrix.host.claims import Claim, under_claim
from bootmatrix.host.host import Host
from bootmatrix.host.power import reset_power
from bootmatrix.host.recovery import Return, ask_boot_identity, find_again, run_with_retries
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.targets.drills import Drills, Guards
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting

Verdict = tuple[Literal["worked", "failed", "unproven", "skipped"], str]

_SILENCE_SECONDS = 30
# A timer sleeps for up to a minute before it sees a new deadline, and Windows then has settings to restore.
_TIMER_SECONDS = 180
_POWER_SECONDS = 120
_SLACK_SECONDS = 30


@dataclass
class Drill:
    """A drill is the test boot in which one rung is tried."""

    host: Host
    """Its scripts do not renew the claim, so a look at the host does not put off the dead-man timer."""
    claim: Claim
    drills: Drills
    boot_id: str
    token: str
    firmware_seconds: float = 0
    """The time from a watchdog's reset to the kernel's start, once a drill has measured it."""

    @property
    def claimed(self) -> Host:
        return under_claim(self.host, self.claim)

    def try_timer(self) -> Verdict:
        self.drills.flush(self.claimed)
        hasty = replace(self.host, settings=self.host.settings.model_copy(update={"dead_man_seconds": 0}))
        under_claim(hasty, self.claim).run("", "shorten the timer", _SILENCE_SECONDS)
        back = self._await_end("the timer", _TIMER_SECONDS)
        reading = run_with_retries(self.claimed, self.host.script("dead_man_read"), "read the timer's mark")
        if failure := self._failure(back, _TIMER_SECONDS):
            return "failed", failure
        if token_of(reading["dead_man_fired"]) != self.token:
            return "unproven", "the host restarted, but the timer left no mark of this boot"
        return "worked", "it restarted the host when the controller fell silent, and left its mark"

    def try_power(self) -> Verdict:
        power = self.host.settings.power
        assert power
        guards = self.drills.guards(self.claimed, 0)
        self.drills.flush(self.claimed)
        if guards.can_stall:
            self.drills.stall(self.claimed, _POWER_SECONDS)
        refusal = ""
        try:
            reset_power(power, self.host.settings)
        except BootmatrixError as error:
            refusal = f"the reset by {power.method} failed: {error}"
        # Even after an error, since the host is stalled, and the reset may have been done all the same.
        back = self._await_end("the reset", _POWER_SECONDS + _SLACK_SECONDS)
        stalled = self.drills.aftermath(self.claimed).stalled_seconds
        if failure := refusal or self._failure(back, _POWER_SECONDS):
            return "failed", f"{failure}. Check bootmatrix_power, and that it names this host"
        if not guards.can_stall:
            return "worked", f"{power.method} reset the running host. One that hangs was not tried"
        if stalled is None:
            return "failed", "the host restarted only once it ran again, so one that hangs would not"
        if guards.watchdog_seconds and stalled >= _earliest_bite(guards):
            return "unproven", f"the reset came after {stalled} s, when the host's own watchdog was due too"
        return "worked", f"{power.method} reset the stalled host after {stalled} s"

    def try_watchdog(self) -> Verdict:
        guards = self.drills.guards(self.claimed, self.host.settings.watchdog_seconds)
        if not guards.watchdog_seconds:
            return "failed", "the test boot did not arm it. See: journalctl --grep watchdog"
        if guards.is_software_watchdog:
            return (
                "failed",
                "it is softdog, which hangs with the kernel. Load the board's driver",
            )
        if not guards.can_stall:
            return "unproven", "it is armed, but only with cgroup v2 can the host be stalled safely"
        # Some chips reset only when they run out for the second time.
        seconds = 2 * guards.watchdog_seconds + _SLACK_SECONDS
        self.drills.stall(self.claimed, seconds)
        began = time.monotonic()
        back = self._await_end("the watchdog", seconds + _SLACK_SECONDS)
        after = self.drills.aftermath(self.claimed)
        if failure := self._failure(back, seconds):
            return "failed", f"{failure}. Look for a switch for the watchdog in the BIOS"
        stalled = after.stalled_seconds
        if stalled is None or stalled < _earliest_bite(guards) / 2:
            return "unproven", "the host restarted, but not when the watchdog was due"
        self.firmware_seconds = max(0, time.monotonic() - began - after.uptime - stalled)
        return "worked", f"set to {guards.watchdog_seconds} s, it reset the stalled host after {stalled} s"

    def try_panic(self, *, needs_watchdog: bool) -> Verdict:
        guards = self.drills.guards(self.claimed, self.host.settings.watchdog_seconds * needs_watchdog)
        if guards.panic_seconds is None:
            return "failed", "the host sets kernel.panic back to 0, so it would stay down. See /etc/sysctl.d"
        if needs_watchdog and not guards.watchdog_seconds:
            return "skipped", "the watchdog was not armed this time, so a failure would strand the host"
        self.drills.panic(self.claimed)
        began = time.monotonic()
        back = self._await_end("the reboot after the panic", guards.panic_seconds + _SLACK_SECONDS)
        if back.where.boot_id == self.boot_id:
            return "unproven", "the kernel did not panic when it was asked to"
        if failure := self._failure(back, 0):
            return "failed", f"{failure}. Try another reboot= on its command line"
        uptime = self.drills.aftermath(self.claimed).uptime
        to_kernel, bite = time.monotonic() - began - uptime, _earliest_bite(guards)
        # The firmware's time varies, so the reset must be nearer to the panic's time than to the watchdog's.
        is_nearer = to_kernel - self.firmware_seconds < (guards.panic_seconds + bite) / 2
        if not bite:
            return "worked", "the host came back from a panic, with no watchdog armed and no reset"
        if to_kernel < bite or (guards.panic_seconds < bite and is_nearer):
            return "worked", "the host came back from a panic before the watchdog was due"
        return "unproven", (
            "the host came back from a panic so late that the watchdog may have done it. "
            "Raise bootmatrix_watchdog_seconds to tell them apart"
        )

    def _await_end(self, cause: str, seconds: int) -> Return:
        """A host that is silent after so many seconds gets the usual wait, and then the usual resets."""
        deadline = time.monotonic() + seconds
        with waiting(f"for {cause}", seconds):
            while time.monotonic() < deadline:
                self.host.shell.disconnect()
                with contextlib.suppress(ConnectionLostError):
                    if (where := ask_boot_identity(self.host)).boot_id != self.boot_id:
                        return Return(where)
                time.sleep(2)
        return find_again(self.host)

    def _failure(self, back: Return, seconds: int) -> str:
        if back.reset_by:
            return f"{back.silence}, and had to be reset by {back.reset_by}"
        if back.where.boot_id == self.boot_id:
            return f"the host was still in the same boot after {seconds} s"
        return "the host came back in the test boot, and not at home" if back.where.token else ""


def _earliest_bite(guards: Guards) -> float:
    """systemd feeds the watchdog at least twice in each time-out."""
    return guards.watchdog_seconds / 2
