"""Takes a command line's hidden values out of other text: messages, logs, consoles and tools' output."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache

from bootmatrix.mitigations.linux.hidden_values import (
    ANY_TOKEN,
    HIDDEN,
    mark_secrets,
    may_be_secret,
    shown_name,
    token_in,
)
from bootmatrix.util.errors import BootmatrixError

_SHORTEST_PIECE = 8
_SHORTEST_WORD = 4
# Wrapping and quoting put these into a command line: white space, quotes, escapes and a line's time stamp.
_FILLER = re.compile(r"""^\[[\d .:TZ+-]+\]|[\s"'\\]""", re.MULTILINE)
_BETWEEN_FIELDS = re.compile(r"""[\s"'\\:;,@/=?&]+""")
_LOGGED_LINE = re.compile(
    r"""((?i:command line(?: parameters)?(?::| ")) *|(?=BOOT_IMAGE=))(.*?)(", will be passed.*)?$""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Secrets:
    cmdlines: tuple[str, ...]
    """They are as the host has them. One whose values are already hidden has no secrets."""
    asked: str = ""
    """The experiment set these arguments."""

    @property
    def exist(self) -> bool:
        return bool(self._words)

    def blank(self, text: str) -> str:
        """Hides the values, even wrapped or cut, and any field of one, such as a URL's password."""
        if not text or not self.exist:
            return text
        found = self._places_of_pieces(text)
        for word in filter(text.__contains__, self._words):
            for match in re.finditer(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text):
                found.update(range(match.start() + self._words[word], match.end()))
        return _blanked(text, found)

    def blank_log(self, text: str) -> str:
        """Hides each command line in the kernel's messages, even that of an earlier boot."""
        token = token_in(text)
        return _blank_log(self, text.replace(token, ANY_TOKEN)).replace(ANY_TOKEN, token)

    def blank_console(self, text: str) -> str:
        return self.blank_log(self.blank(text))

    @contextmanager
    def blanking_errors(self) -> Iterator[None]:
        try:
            yield
        except BootmatrixError as error:
            error.args = (self.blank(str(error)),)
            raise

    def _logged_word(self, match: re.Match[str]) -> str:
        """The kernel wraps its line with a backslash, and pays no heed to quotes when it does."""
        word = match[0].replace('"', "")
        is_shown = word == "\\" or word in self.asked.replace('"', "").split() or not may_be_secret(word)
        return match[0] if is_shown else shown_name(word) + HIDDEN

    @cached_property
    def _marked(self) -> list[list[tuple[str, int]]]:
        """Returns the arguments of each line, and how many characters at the start of each may be shown."""
        lines = (mark_secrets(cmdline, self.asked) for cmdline in self.cmdlines)
        bare = ([(word.replace('"', ""), is_secret) for word, is_secret in line] for line in lines)
        return [[(each, len(shown_name(each) if hides else each)) for each, hides in line] for line in bare]

    @cached_property
    def _words(self) -> dict[str, int]:
        """A value as short as `1` is a secret only after its name."""
        whole = {each: shown for line in self._marked for each, shown in line if shown < len(each)}
        values = [argument[shown:] for argument, shown in whole.items()]
        fields = [*values, *(field for value in values for field in _BETWEEN_FIELDS.split(value))]
        # Blanking a word that the line shows anyway, such as `iscsi`, would only point it out.
        public = re.findall(r"\w+", " ".join(each[:shown] for line in self._marked for each, shown in line))
        return whole | {field: 0 for field in fields if len(field) >= _SHORTEST_WORD and field not in public}

    @cached_property
    def _pieces(self) -> dict[str, set[int]]:
        """Returns each stretch of a line that touches a secret, and which of its characters are secret.

        The characters around a value give it away where a cut has left only a few of its own.
        """
        pieces: dict[str, set[int]] = defaultdict(set)
        for line in self._marked:
            text, secret = "", set[int]()
            for argument, shown in line:
                text += _FILLER.sub("", argument[:shown])
                value = _FILLER.sub("", argument[shown:])
                secret.update(range(len(text), len(text) + len(value)))
                text += value
            for start in range(len(text) - _SHORTEST_PIECE + 1):
                if offsets := {offset for offset in range(_SHORTEST_PIECE) if start + offset in secret}:
                    pieces[text[start : start + _SHORTEST_PIECE]] |= offsets
        return dict(pieces)

    def _places_of_pieces(self, text: str) -> set[int]:
        squeezed = _FILLER.sub("", text)
        found = {
            match.start() + offset
            for piece in filter(squeezed.__contains__, self._pieces)
            for match in re.finditer(f"(?={re.escape(piece)})", squeezed)
            for offset in self._pieces[piece]
        }
        if not found:
            return found
        spaced = _FILLER.sub(lambda filler: " " * len(filler[0]), text)
        places = (place for place, character in enumerate(spaced) if character != " ")
        return {place for number, place in enumerate(places) if number in found}


def secrets_of(*cmdlines: str, asked: str = "") -> Secrets:
    return _shared(tuple(each.replace(token_in(each), ANY_TOKEN) for each in cmdlines), asked)


_shared = lru_cache(maxsize=1024)(Secrets)


@lru_cache(maxsize=1024)
def _blank_log(secrets: Secrets, text: str) -> str:
    return _LOGGED_LINE.sub(
        lambda line: line[1] + re.sub(r"\S+", secrets._logged_word, line[2]) + (line[3] or ""),
        _blanked(text, secrets._places_of_pieces(text)),
    )


def _blanked(text: str, places: set[int]) -> str:
    parts: list[str] = []
    end = 0
    for place in sorted(places):
        if place > end or not parts:
            parts += [text[end:place], HIDDEN]
        end = place + 1
    return "".join(parts) + text[end:]
