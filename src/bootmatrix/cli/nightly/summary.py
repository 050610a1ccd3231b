"""The nightly summary, and its post to Slack or Mattermost. No message repeats the webhook's secret URL."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import responses
from urllib.parse import urlsplit

from bootmatrix.outputs import phrases
from bootmatrix.util import http
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

_MOST_LINES = 8
_LONGEST_LINE = 400
_SECTION_CHARACTERS = 900
"""Slack cuts a message in two at 4,000 characters, which would leave half outside the code block."""

# Slack and Mattermost escape differently, and both act on <...> even in code. A look-alike is safe in both.
_ACTIVE = re.compile(r"[<>`@]|&(?=(?:amp|lt|gt);)")
_TO_FULL_WIDTH = 0xFEE0


@dataclass
class Summary:
    experiment: str
    tally: str = "no sweep"
    problems: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def as_text(self) -> str:
        lines = [f"{self.experiment}: {self._headline()}"]
        for title, items in self._sections():
            lines += [title, *(f"  {item}" for item in items)]
        return "\n".join(map(printable, lines))

    def as_chat(self) -> str:
        """Returns a short form with every name inside code, where no markup applies."""
        lines = []
        for title, items in self._sections():
            lines += [title, *(f"  {item}" for item in _first_few([_inert(item) for item in items]))]
        block = ["```", *lines, "```"] if lines else []
        return "\n".join([f"bootmatrix `{_inert(self.experiment) or '?'}`: {self._headline()}", *block])

    def _headline(self) -> str:
        parts = [phrases.count(len(self.problems), "problem")] if self.problems else []
        parts += [phrases.count(len(self.steps), "new step")] if self.steps else []
        return ", ".join([*parts, self.tally])

    def _sections(self) -> Iterator[tuple[str, list[str]]]:
        sections = {
            "Problems": [" ".join(problem.split()) for problem in self.problems],
            "New steps": self.steps,
            "Geometric means": self.results,
            "Exclusions and notes": self.remarks,
            "Records": self.notes,
        }
        return ((title, items) for title, items in sections.items() if items)


def _inert(text: str) -> str:
    text = _ACTIVE.sub(lambda mark: chr(ord(mark[0]) + _TO_FULL_WIDTH), printable(text))
    return text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 3]}..."


def _first_few(lines: Sequence[str]) -> list[str]:
    shown = list(lines[:_MOST_LINES])
    while sum(map(len, shown)) > _SECTION_CHARACTERS:
        shown.pop()
    left = len(lines) - len(shown)
    return [*shown, f"and {left:,} more, in the night's log"] if left else shown


WEBHOOK_VARIABLE = "BOOTMATRIX_WEBHOOK_URL"
PAUSES = (2, 10, 30)
"""The seconds to wait before each further try."""

_TIMEOUT_SECONDS = 30
_WORTH_ANOTHER_TRY = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)

    def post(self, text: str) -> None:
        for pause in (*PAUSES, None):
            cause, may_pass = self._post_once(text)
            if not cause:
                return
            if pause is None or not may_pass:
                raise BootmatrixError(
                    f"the summary could not be posted: {cause}. Check {WEBHOOK_VARIABLE} and the network."
                )
            time.sleep(pause)

    def _post_once(self, text: str) -> tuple[str, bool]:
        """Returns why it failed, and whether to try again. A server's own words may quote the URL."""
        message: dict[str, str | bool] = {"text": text, "unfurl_links": False}
        try:
            with http.session() as client:
                # A redirect would turn the POST into a GET, and a login page would pass for success.
                answer = client.post(self.url, json=message, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
        except (OSError, ValueError) as error:
            cause = http.root_cause(error)
            if isinstance(cause, TimeoutError):
                return f"no answer in {_TIMEOUT_SECONDS} s", True
            return getattr(cause, "strerror", None) or "the connection gave no valid answer", True
        status = answer.status_code
        refusal = f"the webhook answered HTTP {status} {responses.get(status, '')}".rstrip()
        return refusal * (status >= HTTPStatus.MULTIPLE_CHOICES), status in _WORTH_ANOTHER_TRY


def read_webhook(environment: Mapping[str, str]) -> Webhook | None:
    url = environment.get(WEBHOOK_VARIABLE, "").strip()
    if url and not _is_address(url):
        raise InputError(
            f"{WEBHOOK_VARIABLE} is not an http or https address without a login. "
            "Set it to the webhook's URL, as Slack or Mattermost shows it."
        )
    return Webhook(url) if url else None


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_server = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    return has_server and "@" not in parts.netloc and bool(re.fullmatch(r"(?i:https?)://[!-~]+", url))
