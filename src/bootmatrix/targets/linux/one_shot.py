"""One test boot of Linux: its command line, the one-shot entry, the reboot, and what came up."""

import shlex
from collections.abc import Sequence
from itertools import accumulate

from bootmatrix.host.commands import read_console
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.people import BusyError
from bootmatrix.host.recovery import (
    GIVEN_UP,
    HostLostError,
    Return,
    find_again,
    read_boot_identity,
    reboot,
    run_with_retries,
)
from bootmatrix.host.shell import ConnectionLostError, Sections
from bootmatrix.mitigations.linux.cmdline import (
    TOKEN_PARAMETER,
    join_arguments,
    parameter_name,
    split_arguments,
    split_at_init,
    split_words,
    token_of,
)
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument
from bootmatrix.mitigations.linux.secrets import secrets_of
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import (
    FOR_START_UP,
    START_UP_SECONDS,
    Arrival,
    NextBoot,
    how_it_returned,
    longest_settling,
    read_load,
    settle_script,
)
from bootmatrix.targets.linux.boot_methods.interface import (
    COULD_NOT_START,
    STILL_ARMED,
    BootFiles,
    BootMethod,
)
from bootmatrix.targets.linux.probe import probe_script, read_state
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting

FELL_BACK = "the host fell back to its default entry, after a kernel panic, a watchdog or a power cut"
# x86 kernels keep 2047 characters, and GRUB adds BOOT_IMAGE= and the kernel's path.
_LONGEST = 1900


def safety_arguments(panic_seconds: int, watchdog_seconds: int) -> list[str]:
    """These arguments make a boot that goes wrong end in a reset instead of a prompt."""
    watchdog = [f"systemd.watchdog_sec={watchdog_seconds}"] if watchdog_seconds else []
    return [f"panic={panic_seconds}", "rd.shell=0", "rd.emergency=reboot", *watchdog]


def build_cmdline(home: str, arguments: list[str], token: str, optional: Sequence[str] = ()) -> str:
    """Returns the host's own line less its mitigation arguments, then `arguments` and the token.

    As many of the `optional` arguments follow as there is room for. They come after the token because the
    kernel cuts a long line when it prints it, and a boot's console output is found by its token.
    """
    own, for_init = split_at_init(_from_the_entry(split_words(home)))
    inherited = [word for word in own if not is_mitigation_argument(word.replace('"', ""))]
    words = [*inherited, join_arguments([*arguments, f"{TOKEN_PARAMETER}={token}"])]
    length = len(" ".join([*words, *for_init]).encode())
    if length > _LONGEST:
        raise BootmatrixError(
            f"with the host's own arguments the command line has {length} characters, "
            f"and the kernel would cut it. Keep it to {_LONGEST}."
        )
    ends = accumulate(len(argument) + 1 for argument in optional)
    fitting = [argument for argument, end in zip(optional, ends, strict=True) if length + end <= _LONGEST]
    return " ".join([*words, *fitting, *for_init])


def first_lost_argument(sent: str, arrived: str) -> str | None:
    """A loader or a kernel may add arguments, but may not drop, change or reorder one."""
    remaining = iter(split_arguments(arrived))
    return next((argument for argument in split_arguments(sent) if argument not in remaining), None)


def _from_the_entry(words: list[str]) -> list[str]:
    """Drops what the loader adds, and a kernel's built-in arguments, which come before that."""
    names = [parameter_name(word.replace('"', "")) for word in words]
    start = names.index("BOOT_IMAGE") + 1 if "BOOT_IMAGE" in names else 0
    return [word for word, name in zip(words[start:], names[start:], strict=True) if name != "initrd"]


def boot_once(
    host: Host, method: BootMethod, cmdline: str, files: BootFiles | None, boot: NextBoot
) -> Arrival:
    token = token_of(cmdline) or ""
    arming = script("boot_identity") + method.arm_script(cmdline, files)
    with secrets_of(cmdline).blanking_errors():
        old_boot_id = read_boot_identity(run_with_retries(host, arming, "add the one-shot entry")).boot_id
    try:
        arrival = _arrive(host, method, cmdline, reboot(host, old_boot_id), boot)
    except BusyError:
        # The next reboot may be that person's, and must lead home.
        run_with_retries(host, method.disarm_script(), "remove the one-shot entry")
        raise
    except HostLostError as error:
        arrival = Arrival(failure=str(error), recovery=GIVEN_UP, unsafe=str(error))
    if arrival.failure:
        console = read_console(host.settings, token)
        arrival.console = console.end
        arrival.failure += f" (console: {console.fault})" * bool(console.fault)
    return arrival


def _arrive(host: Host, method: BootMethod, cmdline: str, back: Return, boot: NextBoot) -> Arrival:
    token = token_of(cmdline)
    settling = script("start_up", start_up_seconds=START_UP_SECONDS)
    if back.where.token == token:
        settling += _only_in_test_boot(boot) + settle_script(host) + boot.readings
    text = script("dead_man_read") + method.disarm_script() + settling + probe_script()
    time_limit = SCRIPT_SECONDS + START_UP_SECONDS + longest_settling(host)
    try:
        with waiting(FOR_START_UP, time_limit):
            sections = host.run(text, "read the state", time_limit)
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
        recovery, failure = how_it_returned(back, token_of(sections["dead_man_fired"]) == token, FELL_BACK)
        if COULD_NOT_START in sections["loader"]:
            recovery, failure = (
                "loader_fallback",
                "the boot loader could not load the kernel or its initramfs",
            )
        return Arrival(failure=failure, recovery=recovery)
    return _check_test_boot(state, cmdline, back, sections)


def _only_in_test_boot(boot: NextBoot) -> str:
    """The script may be repeated on a host that has fallen back home, which must stay as it is."""
    if not boot.after_start:
        return ""
    token = shlex.quote(f"{TOKEN_PARAMETER}={boot.token} ")
    return f'case "$(cat "$root/proc/cmdline") " in *{token}*)\n{boot.after_start};;\nesac\n'


def _check_test_boot(state: ObservedState, cmdline: str, back: Return, sections: Sections) -> Arrival:
    if state.boot_id != back.where.boot_id:
        raise BootmatrixError("the host came up twice in the one-shot entry. Check its boot loader")
    arrival = Arrival(state=state, sections=sections, recovery=back.reset_by)
    if lost := first_lost_argument(cmdline, state.cmdline):
        arrival.failure = f"the argument '{lost}' did not reach the kernel"
    if back.reset_by:
        arrival.notes.append(f"the shutdown before this boot hung, and was ended by {back.reset_by}")
    if "unfinished" in sections["start_up"]:
        arrival.notes.append(f"services were still starting after {START_UP_SECONDS} s")
    return arrival
