"""Posting to an incoming webhook of Slack or Mattermost. Its URL is a secret, which no message repeats."""

import json
import re
import time
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from importlib.metadata import version
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from bootmatrix.util.errors import BootmatrixError, InputError

VARIABLE = "BOOTMATRIX_WEBHOOK_URL"
PAUSES = (2, 10, 30)
"""Seconds before each further try."""

_TIMEOUT_SECONDS = 30
_WORTH_ANOTHER_TRY = (408, 429, 500, 502, 503, 504)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and a login page would pass for success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)

    def post(self, text: str) -> None:
        headers = {"Content-Type": "application/json", "User-Agent": f"bootmatrix/{version('bootmatrix')}"}
        body = json.dumps({"text": text, "unfurl_links": False}).encode()
        # Unlike urllib3, urllib follows https_proxy and no_proxy, and a lab often has no other way out.
        opener = urllib.request.build_opener(_NoRedirects)
        for pause in (*PAUSES, None):
            try:
                opener.open(urllib.request.Request(self.url, body, headers), timeout=_TIMEOUT_SECONDS).close()
            except (OSError, HTTPException) as error:
                is_final = isinstance(error, HTTPError) and error.code not in _WORTH_ANOTHER_TRY
                cause = _cause(error)
                if is_final or pause is None:
                    raise BootmatrixError(
                        f"the summary could not be posted: {cause}. Check {VARIABLE} and the network."
                    ) from None
                time.sleep(pause)
            else:
                return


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


def _cause(error: OSError | HTTPException) -> str:
    """In our own words or the system's, because a server's answer may quote the URL."""
    if isinstance(error, HTTPError):
        error.close()
        phrase = next((status.phrase for status in HTTPStatus if status == error.code), "")
        return f"the webhook answered HTTP {error.code} {phrase}".rstrip()
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"no answer in {_TIMEOUT_SECONDS} s"
    return getattr(reason, "strerror", None) or "the connection gave no valid answer"
