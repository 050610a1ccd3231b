"""Kernel arguments. An argument is held without quotes: `x="b c"` is the one argument `x=b c`."""

import re
from collections.abc import Iterable

_ARGUMENT = re.compile(r'(?:"[^"]*"?|[^\s"])+')


def split_words(cmdline: str) -> list[str]:
    """Splits as the kernel does, at white space that is outside double quotes, and keeps the quotes."""
    return _ARGUMENT.findall(cmdline)


def split_arguments(cmdline: str) -> list[str]:
    arguments = (word.replace('"', "") for word in split_words(cmdline))
    return [argument for argument in arguments if argument]


def join_arguments(arguments: Iterable[str]) -> str:
    return " ".join(f'"{argument}"' if " " in argument else argument for argument in arguments)


def parameter_name(argument: str) -> str:
    """Returns the name as the kernel matches it, to which `-` and `_` are the same."""
    return argument.partition("=")[0].replace("-", "_")


def split_at_init(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Returns the kernel's own arguments, and the rest from a lone `--` on, which goes to init."""
    position = arguments.index("--") if "--" in arguments else len(arguments)
    return arguments[:position], arguments[position:]


TOKEN_PARAMETER = "bootmatrix.boot"
"""With a dot in its name, it is neither logged as unknown nor passed to init."""


def token_of(cmdline: str) -> str | None:
    """Returns None unless this is the command line of a test boot."""
    prefix = f"{TOKEN_PARAMETER}="
    tokens = (each.removeprefix(prefix) for each in split_arguments(cmdline) if each.startswith(prefix))
    return next(tokens, None)


# These arguments keep a distribution's maintenance timers from firing during a test boot.
# Those that disturb most come first, because the last are left out when the command line is full.
_TIMERS = (
    "dnf-makecache",
    "apt-daily",
    "apt-daily-upgrade",
    "fstrim",
    "man-db",
    "systemd-tmpfiles-clean",
    "plocate-updatedb",
    "mlocate-updatedb",
    "dnf-automatic",
    "logrotate",
    "e2scrub_all",
    "fwupd-refresh",
    "anacron",
    "dpkg-db-backup",
    "update-notifier-download",
    "motd-news",
)
TIMER_MASKS = tuple(f"systemd.mask={name}.timer" for name in _TIMERS)
"""systemd masks each unit for that boot only, and does not mind one that the host lacks."""

LATE_MICROCODE_MASK = "systemd.mask=microcode.service"
"""On RHEL, that service would load the packaged microcode over an older one that was loaded early."""
