"""Collecting a file's mistakes, so that the user hears of all at once."""

from pathlib import Path
from typing import NoReturn

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

MOST_REPORTED = 100

_PYDANTICS_PHRASES = {
    "Value error, ": "",
    "Input should be": "must be",
    "a valid integer, unable to parse string as an integer": "a whole number",
    "a valid integer": "a whole number",
    "a valid dictionary": "a mapping",
    "a valid string": "text",
    "a valid list": "a list",
}


class Problems:
    def __init__(self, source: Path | str) -> None:
        self.source = source
        self._found: list[tuple[int, str]] = []
        self.count = 0
        """How often `add` was called, so that a reader can tell whether its own part had a mistake."""

    def add(self, line: int, message: str) -> None:
        """Line 0 stands for no line."""
        self.count += 1
        if (line, message) not in self._found:
            self._found.append((line, message))
        if len(self._found) >= MOST_REPORTED:
            raise self._error(f"stopped after {MOST_REPORTED} problems")

    def stop(self, line: int, message: str) -> NoReturn:
        """Raises at once, for a mistake after which reading on would only mislead."""
        self.add(line, message)
        raise self._error(f"{len(self._found)} problems")

    def raise_if_any(self) -> None:
        if self._found:
            raise self._error(f"{len(self._found)} problems")

    def _error(self, heading: str) -> InputError:
        lines = [
            printable(f"{self.source}:{line}: {message}" if line else f"{self.source}: {message}")
            for line, message in sorted(self._found, key=lambda problem: problem[0])
        ]
        return InputError(lines[0] if len(lines) == 1 else "\n".join([f"{heading}:", *lines]))


def in_plain_words(message: str) -> str:
    """Rewords one of pydantic's messages for a user."""
    for phrase, plain in _PYDANTICS_PHRASES.items():
        message = message.replace(phrase, plain)
    return message
