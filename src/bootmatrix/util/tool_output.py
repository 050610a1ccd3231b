"""Taking a number from a tool's output: all of it, or not at all."""

import json
import math
import re
from typing import Any

from bootmatrix.util.quoting import printable, quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# What shows that a pattern caught only part of a number, as `4600` or `0000` in `4600,0000`.
_STARTS_EARLIER = re.compile(r"(\d[.,'\u00a0\u202f]?|\d[eE][+-]?|(?<![\w.-])[.-])\Z")
_GOES_ON = re.compile(r"[.,'\u00a0\u202f]?\d|[eE][+-]?\d")
_JSON_START = re.compile(r"^[ \t]*(?=[{\[])", re.M)


class UnreadableError(ValueError):
    """The message says what is wrong with the output."""


def to_number(text: str) -> float:
    if not _NUMBER.fullmatch(text.strip()) or not math.isfinite(float(text)):
        raise UnreadableError(f"{printable(quoted(text))} is not a number")
    return float(text)


def by_pattern(pattern: str, output: str) -> float:
    matches = list(re.finditer(pattern, output, re.M))
    if not matches:
        raise UnreadableError("it is not in the output")
    if len(matches) > 1:
        raise UnreadableError(f"the output has it {len(matches)} times, and its pattern must match once")
    number = to_number(matches[0][1] or "")
    start, end = matches[0].span(1)
    before, after = output[max(0, start - 20) : start], output[end : end + 20]
    caught = output[start:end]
    if (not caught[0].isspace() and _STARTS_EARLIER.search(before)) or (
        not caught[-1].isspace() and _GOES_ON.match(after)
    ):
        whole = re.split(r"[ \t\n]", before)[-1] + caught + re.split(r"[ \t\n]", after)[0]
        raise UnreadableError(f"{quoted(caught)} is only a part of {printable(quoted(whole))}")
    return number


def by_json_path(path: str, output: str) -> float:
    found = [value for document in json_documents(output) if (value := _follow(path, document)) is not None]
    if not found:
        raise UnreadableError(f"the output has no valid JSON with {printable(path)}")
    if len(found) > 1:
        raise UnreadableError(f"the output has {len(found)} JSON documents with {printable(path)}")
    return to_number(found[0] if isinstance(found[0], str) else json.dumps(found[0]))


def json_documents(output: str) -> list[Any]:
    """Tools such as fio print messages before and after their JSON."""
    documents, position = [], 0
    while start := _JSON_START.search(output, position):
        try:
            document, position = json.JSONDecoder().raw_decode(output, start.end())
            documents.append(document)
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end() + 1)
        except (ValueError, RecursionError) as error:
            raise UnreadableError("the JSON is nested too deeply or has too long a number") from error
    return documents


def _follow(path: str, value: Any) -> Any:
    steps = path.split(".")
    if isinstance(value, list) and steps[0].isdecimal():
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    # A key can have dots of its own, as fio's percentile `99.000000` has.
    for count in range(1, len(steps)):
        if (key := ".".join(steps[:count])) in value:
            return _follow(".".join(steps[count:]), value[key])
    return None
