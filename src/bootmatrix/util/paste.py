"""Taking off what a terminal, a web page or a mail program adds to pasted text."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile("[\u00a0\u2007\u2009\u202f\u3000]")
_QUOTING = re.compile(r"^[^\S\n]*(>[^\S\n]?)+", re.MULTILINE)


def visible(text: str) -> str:
    """Removes colours and invisible characters, and makes all spaces ordinary ones."""
    return _ODD_SPACE.sub(" ", _INVISIBLE.sub("", _COLOUR.sub("", text)))


def unquoted(text: str) -> str:
    """Removes the `>` of a reply from the start of each line."""
    return _QUOTING.sub("", text)
