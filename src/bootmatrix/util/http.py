"""The HTTP session that every request goes through."""

from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter


class _Adapter(HTTPAdapter):
    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """Trusts the system's authorities, which include a lab's own. requests would use its own list."""


def session(retry: urllib3.Retry | int = 0) -> requests.Session:
    """Returns a session that follows http_proxy, https_proxy, no_proxy and SSL_CERT_FILE."""
    opened = requests.Session()
    opened.headers.update({"User-Agent": "bootmatrix", "Accept-Encoding": "identity"})
    # Without a login of its own, requests would send one from ~/.netrc.
    opened.auth = lambda request: request
    for scheme in ("http://", "https://"):
        opened.mount(scheme, _Adapter(max_retries=retry))
    return opened


def root_cause(error: BaseException) -> BaseException:
    """Returns the innermost error. The outer ones repeat the URL, which may hold a secret."""
    inner = error.__cause__ or next((each for each in error.args if isinstance(each, BaseException)), None)
    return root_cause(inner) if inner else error
