"""The command line of a test boot, and the check that it arrived."""

from collections.abc import Sequence
from itertools import accumulate

from bootmatrix.mitigations.linux.cmdline import (
    TOKEN_PARAMETER,
    join_arguments,
    parameter_name,
    split_arguments,
    split_at_init,
    split_words,
)
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument
from bootmatrix.util.errors import BootmatrixError

# x86 kernels keep 2047 characters, and GRUB adds BOOT_IMAGE= and the kernel's path.
_LONGEST = 1900


def safety_arguments(panic_seconds: int, watchdog_seconds: int) -> list[str]:
    """What makes a boot that goes wrong end in a reset instead of a prompt."""
    watchdog = [f"systemd.watchdog_sec={watchdog_seconds}"] if watchdog_seconds else []
    return [f"panic={panic_seconds}", "rd.shell=0", "rd.emergency=reboot", *watchdog]


def build_cmdline(home: str, arguments: list[str], token: str, optional: Sequence[str] = ()) -> str:
    """The host's own line less its mitigation arguments, then `arguments` and the token.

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
    """Without what the loader adds, and without a kernel's built-in arguments, which come before that."""
    names = [parameter_name(word.replace('"', "")) for word in words]
    start = names.index("BOOT_IMAGE") + 1 if "BOOT_IMAGE" in names else 0
    return [word for word, name in zip(words[start:], names[start:], strict=True) if name != "initrd"]
