"""Data goes to stdout, and messages to stderr."""

import sys
from collections.abc import Iterable

from bootmatrix.quoting import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def print_text(text: str) -> None:
    """For people, so in the terminal's encoding, even if that lacks a character."""
    write_data([text.encode(sys.stdout.encoding, errors="replace"), b"\n"])


def print_document(text: str) -> None:
    """For programs and files, so in UTF-8 whatever the locale."""
    write_data([text.encode(errors="replace"), b"\n"])


def write_data(chunks: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()
