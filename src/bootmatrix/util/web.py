"""Downloading, with retries. urllib follows http_proxy, https_proxy and no_proxy, and reads `file:` too."""

import base64
import io
import json
import ssl
import time
import urllib.request
from functools import cache
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from bootmatrix.util.archives.streams import CHUNK

PAUSES = (1, 3)
"""Seconds before each further try."""

_TIMEOUT_SECONDS = 60
_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class RepositoryError(Exception):
    """It cannot be reached, or what it sent cannot be used."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"{shown(url)}: {cause}")


class UnreachableError(RepositoryError):
    """Asking the same server for something else would only take as long to fail."""


def shown(url: str) -> str:
    """Without a user name and password."""
    scheme, slashes, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + slashes + host.rpartition("@")[2] + slash + path


def read(url: str) -> bytes | None:
    buffer = io.BytesIO()
    return buffer.getvalue() if download(url, buffer) else None


def read_json(url: str) -> Any:
    data = read(url)
    try:
        return None if data is None else json.loads(data)
    except ValueError as error:
        raise RepositoryError(url, "the answer is not JSON") from error


def download(url: str, copy: IO[bytes]) -> bool:
    """False if there is no such file."""
    pauses = list(PAUSES)
    while True:
        try:
            return _download_once(url, copy)
        except _PassingError as error:
            if not pauses:
                raise UnreachableError(url, str(error)) from error
            time.sleep(pauses.pop(0))


class _PassingError(Exception):
    """Worth another try."""


def _download_once(url: str, copy: IO[bytes]) -> bool:
    answer = _open(url)
    if answer is None:
        return False
    copy.seek(0)
    copy.truncate()
    with answer:
        while chunk := _next_chunk(answer):
            copy.write(chunk)
    return True


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificates takes longer than most requests."""
    return ssl.create_default_context()


def _open(url: str) -> Any:
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=_trust()))
    try:
        return opener.open(_request(url), timeout=_TIMEOUT_SECONDS)
    except HTTPError as error:
        error.close()
        if error.code in _ABSENT:
            return None
        if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code == HTTPStatus.TOO_MANY_REQUESTS:
            raise _PassingError(f"HTTP status {error.code}") from error
        raise RepositoryError(url, f"HTTP status {error.code}") from error
    except ValueError as error:
        raise UnreachableError(url, "not a URL that begins with https://, http:// or file:") from error
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, FileNotFoundError):
            return None
        if isinstance(cause, ConnectionResetError | HTTPException):
            raise _PassingError("the connection broke") from error
        raise UnreachableError(url, getattr(cause, "strerror", None) or str(cause)) from error


def _next_chunk(answer: Any) -> bytes:
    try:
        chunk: bytes = answer.read(CHUNK)
        # A read of a given size does not complain when the server hangs up early.
        if not chunk and getattr(answer, "length", None):
            raise IncompleteRead(chunk)
    except (OSError, HTTPException) as error:
        raise _PassingError("the download broke off") from error
    return chunk


def _request(url: str) -> urllib.request.Request:
    request = urllib.request.Request(shown(url), headers={"User-Agent": "bootmatrix"})
    if (parts := urlsplit(url)).username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login).decode()}")
    return request
