"""One test boot: arm, reboot, and see what came up."""

from dataclasses import dataclass, field

from bootmatrix.experiment.plan import Clocks
from bootmatrix.host.console import read_console
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import HostLostError, Return, find_again, read_whereabouts, reboot
from bootmatrix.host.remote.scripts import Sections, run_script, script
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.linux.secrets import secrets_of
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles
from bootmatrix.targets.linux.boot_methods.interface import COULD_NOT_START, STILL_ARMED, Loader
from bootmatrix.targets.linux.clocks import clocks_script
from bootmatrix.targets.linux.cmdline import first_lost_argument
from bootmatrix.targets.linux.probe import probe_script, read_state
from bootmatrix.targets.settling import longest_settling, read_load, settle_script
from bootmatrix.util.errors import BootmatrixError

GIVEN_UP = "given_up"
START_UP_SECONDS = 300
_TRIES = 3


@dataclass
class Arrival:
    state: ObservedState | None = None
    """Only of the test boot itself."""
    failure: str = ""
    recovery: str = ""
    console: str = ""
    notes: list[str] = field(default_factory=list)
    unsafe: str = ""
    """Why no other test boot may follow on this host."""


def boot_once(
    host: Host, loader: Loader, cmdline: str, files: BootFiles | None = None, clocks: Clocks | None = None
) -> Arrival:
    token = token_of(cmdline) or ""
    arming = script("whereabouts") + loader.arm_script(cmdline, files)
    with secrets_of(cmdline).blanking_errors():
        old_boot_id = read_whereabouts(run_with_retries(host, arming, "add the one-shot entry")).boot_id
    try:
        arrival = _arrive(host, loader, cmdline, reboot(host, old_boot_id), clocks or Clocks())
    except HostLostError as error:
        arrival = Arrival(failure=str(error), recovery=GIVEN_UP, unsafe=str(error))
    if arrival.failure:
        console = read_console(host.settings, token)
        arrival.console = console.end
        arrival.failure += f" (console: {console.fault})" * bool(console.fault)
    return arrival


def run_with_retries(host: Host, text: str, purpose: str, time_limit: float = SCRIPT_SECONDS) -> Sections:
    """Run a script that is safe to repeat, on a host that may go away and have to be brought back."""
    for _ in range(_TRIES - 1):
        try:
            return run_script(host.shell, text, time_limit, purpose)
        except ConnectionLostError:
            find_again(host)
    try:
        return run_script(host.shell, text, time_limit, purpose)
    except ConnectionLostError as error:
        raise HostLostError(f"could not {purpose} in {_TRIES} tries: {error}") from error


def how_it_returned(back: Return, dead_man_fired: bool) -> tuple[str, str]:
    """The rung that ended a test boot, and what that says about the cause."""
    if back.reset_by:
        return back.reset_by, f"{back.silence}, and was reset by {back.reset_by}"
    if dead_man_fired:
        return "dead_man", "the test boot came up but could not be reached, so its dead-man timer rebooted it"
    return (
        "self_reset",
        "the host fell back to its default entry, after a kernel panic, a watchdog or a power cut",
    )


def _arrive(host: Host, loader: Loader, cmdline: str, back: Return, clocks: Clocks) -> Arrival:
    token = token_of(cmdline)
    settling = script("start_up", start_up_seconds=START_UP_SECONDS)
    if back.where.token == token:
        settling += clocks_script(clocks, token or "") + settle_script(host)
    text = script("dead_man_read") + loader.disarm_script() + settling + probe_script()
    time_limit = SCRIPT_SECONDS + START_UP_SECONDS + longest_settling(host)
    try:
        sections = run_script(host.shell, text, time_limit, "read the state")
    except ConnectionLostError:
        # A test boot can answer and then hang. What ended it is the rung for the record.
        if (later := find_again(host)).where.token != token:
            back = later
        sections = run_with_retries(host, text, "read the state", time_limit)
    state = read_state(sections)
    state.load_percent = read_load(sections)
    # With `grubenv` ignored the risk is accepted, and the entry has just been disarmed from Linux.
    is_accepted = "grubenv" in host.settings.ignore and token_of(state.cmdline) == token
    if STILL_ARMED in sections["loader"] and not is_accepted:
        problem = (
            "the boot loader did not use up its one-shot entry, so a reset would not bring the host home"
        )
        return Arrival(failure=problem, unsafe=problem)
    if token_of(state.cmdline) != token:
        recovery, failure = how_it_returned(back, token_of(sections["dead_man_fired"]) == token)
        if COULD_NOT_START in sections["loader"]:
            recovery, failure = (
                "loader_fallback",
                "the boot loader could not load the kernel or its initramfs",
            )
        return Arrival(failure=failure, recovery=recovery)
    return _check_test_boot(state, cmdline, back, sections["start_up"])


def _check_test_boot(state: ObservedState, cmdline: str, back: Return, start_up: str) -> Arrival:
    if state.boot_id != back.where.boot_id:
        raise BootmatrixError("the host came up twice in the one-shot entry. Check its boot loader")
    arrival = Arrival(state=state, recovery=back.reset_by)
    if lost := first_lost_argument(cmdline, state.cmdline):
        arrival.failure = f"the argument '{lost}' did not reach the kernel"
    if back.reset_by:
        arrival.notes.append(f"the shutdown before this boot hung, and was ended by {back.reset_by}")
    if "unfinished" in start_up:
        arrival.notes.append(f"services were still starting after {START_UP_SECONDS} s")
    return arrival
