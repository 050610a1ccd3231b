"""Showing foreign text safely in a message."""

import re

_LONGEST_QUOTE = 80
# Emoji and Persian words are spelt with joiners, which `str.isprintable` counts as invisible.
_JOINER_IN_A_WORD = re.compile(r"(?<=[^\x00-\x7f])([\u200c\u200d])")


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[:_LONGEST_QUOTE]}...'"


def printable(text: str) -> str:
    """Spells out invisible characters, so that a terminal shows them and obeys none."""
    pieces = _JOINER_IN_A_WORD.split(text)
    pieces[::2] = map(_spell_out, pieces[::2])
    return "".join(pieces)


def is_printable(text: str) -> bool:
    return printable(text) == text


def _spell_out(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
