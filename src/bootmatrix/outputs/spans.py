"""Sentences whose parts keep their meaning, so that each format can set names and figures in its own way."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal["", "config", "host", "faster", "slower", "interval", "fault"]
_MOST_NAMES = 4


class Span(NamedTuple):
    text: str
    kind: Kind = ""


Text = list[Span]


def say(template: str, *parts: str | Span | Text) -> Text:
    """Puts the parts in place of each {}. The template must hold no user's text."""
    first, *rest = template.split("{}")
    spans = [Span(first)]
    for part, after in zip(parts, rest, strict=True):
        spans += part if isinstance(part, list) else [Span(part) if isinstance(part, str) else part]
        spans.append(Span(after))
    return [span for span in spans if span.text]


def plain(text: Text) -> str:
    return "".join(span.text for span in text)


def joined(parts: Sequence[Text], separator: str = ", ", last: str = " and ") -> Text:
    spans: Text = []
    for at, part in enumerate(parts):
        spans += [Span(last if at == len(parts) - 1 else separator), *part] if at else part
    return spans


def names(items: Sequence[str], kind: Kind = "config", most: int = _MOST_NAMES) -> Text:
    shown = items if len(items) <= most else items[: most - 1]
    more = [[Span(f"{len(items) - len(shown):,} more")]] * (len(shown) < len(items))
    return joined([*([Span(name, kind)] for name in shown), *more])
