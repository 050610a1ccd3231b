"""Posting to an incoming webhook of Slack or Mattermost. Its URL is a secret, which no message repeats."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import responses
from urllib.parse import urlsplit

from bootmatrix.util import http
from bootmatrix.util.errors import BootmatrixError, InputError

VARIABLE = "BOOTMATRIX_WEBHOOK_URL"
PAUSES = (2, 10, 30)
"""Seconds before each further try."""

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
                    f"the summary could not be posted: {cause}. Check {VARIABLE} and the network."
                )
            time.sleep(pause)

    def _post_once(self, text: str) -> tuple[str, bool]:
        """Return why it failed, and whether to try again. A server's own words may quote the URL."""
        message = {"text": text, "unfurl_links": False}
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
    url = environment.get(VARIABLE, "").strip()
    if url and not _is_address(url):
        raise InputError(
            f"{VARIABLE} is not an http or https address without a login. "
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
