"""Standard streams and their encoding. Data goes to stdout, and messages to stderr."""

import contextlib
import locale
import os
import sys
from collections.abc import Iterable
from typing import Any

from bootmatrix.util.quoting import printable


def guard_streams(*, stdout_is_data: bool = True) -> None:
    """Lets the work go on, and end with its own status, when nobody reads the output any more.

    Data that cannot be written for another reason, such as a full disk, is still an error.
    """
    for name, harmless in (("stdout", ConnectionError if stdout_is_data else OSError), ("stderr", OSError)):
        # Python has no stream where the descriptor was closed from the start.
        stream = getattr(sys, name) or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
        setattr(sys, name, stream)
        if stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="replace")
        _discard_after(getattr(stream.buffer, "raw", stream.buffer), harmless)


def _discard_after(file: Any, harmless: type[OSError]) -> None:
    """The file is changed in place, because Ansible and logging hold on to the stream around it."""

    def write(data: bytes) -> Any:
        try:
            return type(file).write(file, data)
        except harmless:
            # A child that inherits the descriptor must be able to write too.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, file.fileno())
            os.close(nowhere)
            return len(data)

    file.write = write


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def print_text(text: str) -> None:
    """Prints for people, in the terminal's encoding even if that lacks a character."""
    write_data([text.encode(sys.stdout.encoding, errors="replace"), b"\n"])


def print_document(text: str) -> None:
    """Prints for programs and files, in UTF-8 whatever the locale."""
    write_data([text.encode(errors="replace"), b"\n"])


def write_data(chunks: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def restart_in_utf8_mode() -> None:
    """Results have UTF-8 in their file names, and Python fixes the encoding of those when it starts."""
    if sys.getfilesystemencoding() != "utf-8":
        environment = os.environ | {"PYTHONIOENCODING": sys.stdout.encoding}
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], environment)


def use_utf8_locale() -> None:
    """Sets a UTF-8 locale, since Ansible refuses to start in any other, or in one that is not installed."""
    with contextlib.suppress(locale.Error, ValueError):
        locale.setlocale(locale.LC_ALL, "")
        if locale.getlocale()[1] == "UTF-8":
            return
    os.environ["LC_ALL"] = "C.UTF-8"
