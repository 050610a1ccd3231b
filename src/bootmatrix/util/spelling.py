"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Returns a sentence to end an error with: the nearest choice, or else all of them."""
    choices = list(choices)
    if match := nearest(word, choices):
        return f"Did you mean '{match}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is nothing to choose from."
