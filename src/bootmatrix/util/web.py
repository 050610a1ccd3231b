"""Downloads, which are tried again after a fault that may pass."""

import io
import json
import shutil
import time
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from bootmatrix.util.waiting import waiting

PAUSES = (1, 3)
"""The seconds to wait before each further try."""

_TIMEOUT_SECONDS = 60
_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class RepositoryError(Exception):
    """A repository cannot be reached, or what it sent cannot be used."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"{shown(url)}: {cause}")


class UnreachableError(RepositoryError):
    """Asking the same server for something else would only take as long to fail."""


def shown(url: str) -> str:
    """Returns the URL without a user name and password."""
    scheme, slashes, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + slashes + host.rpartition("@")[2] + slash + path


def save(url: str, file: Path) -> None:
    """Download a file that must exist."""
    with file.open("wb") as copy:
        if not download(url, copy):
            raise RepositoryError(url, "there is no such file")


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
    """Returns False if there is no such file. The URL may also begin with `file:`."""
    pauses = list(PAUSES)
    while True:
        copy.seek(0)
        copy.truncate()
        try:
            # A query can hold a token.
            with waiting(f"to download {shown(url).partition('?')[0]}"):
                return _copy_file(url, copy) if url.lower().startswith("file:") else _download_once(url, copy)
        except _PassingError as error:
            if not pauses:
                raise UnreachableError(url, str(error)) from error
            time.sleep(pauses.pop(0))


class _PassingError(Exception):
    """The fault may be gone on another try."""


def _copy_file(url: str, copy: IO[bytes]) -> bool:
    try:
        file = Path(unquote(urlsplit(url).path)).open("rb")  # noqa: SIM115
    except FileNotFoundError:
        return False
    except OSError as error:
        raise UnreachableError(url, str(error.strerror)) from error
    with file:
        shutil.copyfileobj(file, copy)
    return True


def _download_once(url: str, copy: IO[bytes]) -> bool:
    # Every sweep and comparison loads this module, few of them download, and requests is slow to import.
    from requests.auth import HTTPBasicAuth
    from urllib3.exceptions import HTTPError

    from bootmatrix.util import http

    try:
        parts = urlsplit(url)
        login = HTTPBasicAuth(unquote_to_bytes(parts.username or ""), unquote_to_bytes(parts.password or ""))
        auth = login if parts.username else None
        answer = http.session().get(shown(url), auth=auth, stream=True, timeout=_TIMEOUT_SECONDS)
    except ValueError as error:
        raise UnreachableError(url, "not a URL that begins with https://, http:// or file:") from error
    except OSError as error:
        cause = http.root_cause(error)
        if isinstance(cause, ConnectionResetError | HTTPException):
            raise _PassingError("the connection broke") from error
        raise UnreachableError(url, getattr(cause, "strerror", None) or str(cause)) from error
    with answer:
        status = answer.status_code
        if status in _ABSENT:
            return False
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise _PassingError(f"HTTP status {status}")
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise RepositoryError(url, f"HTTP status {status}")
        try:
            # The raw bytes, since some servers label a .gz file as compressed for the transfer only.
            shutil.copyfileobj(answer.raw, copy)
        except HTTPError as error:
            raise _PassingError("the download broke off") from error
    return True
