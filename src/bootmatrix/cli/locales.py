"""Working in UTF-8 whatever the locale. Output for people stays in the terminal's own encoding."""

import contextlib
import locale
import os
import sys


def restart_in_utf8_mode() -> None:
    """Results have UTF-8 in their file names, and Python fixes the encoding of those when it starts."""
    if sys.getfilesystemencoding() != "utf-8":
        environment = os.environ | {"PYTHONIOENCODING": sys.stdout.encoding}
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], environment)


def use_utf8_locale() -> None:
    """Ansible refuses to start in any other locale, or in one that is not installed."""
    with contextlib.suppress(locale.Error, ValueError):
        locale.setlocale(locale.LC_ALL, "")
        if locale.getlocale()[1] == "UTF-8":
            return
    os.environ["LC_ALL"] = "C.UTF-8"
