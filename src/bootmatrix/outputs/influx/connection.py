"""Writing, deleting and querying points in InfluxDB 1.6 or later."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import numpy as np
import requests
from urllib3 import Retry

from bootmatrix.outputs.influx import failures
from bootmatrix.outputs.influx.settings import READ_TOKEN, Settings
from bootmatrix.outputs.influx.stale import Range
from bootmatrix.util import http

TIMEOUT_SECONDS = 30
_IMPATIENT_SECONDS = 10
_DELETIONS_AT_ONCE = 10

# Every point has a fixed time, so a batch may safely arrive twice. A refusal or a bad certificate is final.
RETRY = Retry(
    total=3,
    other=0,
    allowed_methods=["GET", "POST"],
    status_forcelist=[429, 500, 502, 503, 504],
    backoff_factor=1,
    retry_after_max=60,
    raise_on_status=False,
)


class Connection:
    """Every method raises WriteError if the server does not answer."""

    def __init__(self, session: requests.Session, settings: Settings, timeout: float) -> None:
        self._session, self._settings, self._timeout = session, settings, timeout
        database, _, policy = settings.bucket.partition("/")
        self._v1_place = {"db": database, "rp": policy}
        self._v2_place = {"org": settings.org, "bucket": settings.bucket}
        self._has_v2_api = True

    def write(self, lines: list[str]) -> None:
        """Return only when the server has stored every line."""
        answer = self._post_lines("\n".join(lines).encode())
        # A proxy's limit can be far below InfluxDB's: nginx starts with 1 MB.
        if answer.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and (half := len(lines) // 2):
            self.write(lines[:half])
            self.write(lines[half:])
        elif answer.status_code != HTTPStatus.NO_CONTENT:
            raise failures.refusal(self._settings, answer.status_code, answer.content)

    def delete(self, ranges: Sequence[Range]) -> None:
        """Raise CannotDeleteError if the server refuses in the terms of both 1.x and 2.x."""
        if (of_v1 := self._delete_v1(ranges)) and (of_v2 := self._delete_v2(ranges)):
            raise failures.cannot_delete(self._settings, [of_v1, of_v2])

    def query(self, influxql: str, **parameters: str) -> list[dict[str, Any]] | None:
        """Return the rows, with `time` in nanoseconds, or None if the token may only write."""
        settings = self._settings.for_reading()
        fields = self._v1_place | {"epoch": "ns", "q": influxql, "params": json.dumps(parameters)}
        answer = self._request("GET", "/query", settings, params=fields)
        status = answer.status_code
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise failures.refusal(settings, status, answer.content)
        with suppress(ValueError, KeyError, TypeError):
            [result] = json.loads(answer.content)["results"]
            if status == HTTPStatus.OK and "error" not in result:
                found = result.get("series", [])
                return [dict(zip(one["columns"], row, strict=True)) for one in found for row in one["values"]]
        if settings.read_token:
            raise failures.WriteError(
                f"{READ_TOKEN} could not query '{settings.bucket}' (HTTP {status}). Check that "
                "it exists and that the token, or user:password on InfluxDB 1.x, may read it."
            )
        return None

    def _post_lines(self, body: bytes) -> requests.Response:
        path, place = ("/api/v2/write", self._v2_place) if self._has_v2_api else ("/write", self._v1_place)
        answer = self._request("POST", path, self._settings, params=place | {"precision": "ns"}, data=body)
        # Before 1.8 the newer path gets a 404 in plain text. That for a missing bucket is in JSON.
        is_json = answer.content.lstrip().startswith(b"{")
        if self._has_v2_api and answer.status_code == HTTPStatus.NOT_FOUND and not is_json:
            self._has_v2_api = False
            return self._post_lines(body)
        return answer

    def _delete_v1(self, ranges: Sequence[Range]) -> str:
        """Return the refusal, if there is one. It can come with HTTP 200."""
        for start in range(0, len(ranges), _DELETIONS_AT_ONCE):
            statements = list(map(_delete_statement, ranges[start : start + _DELETIONS_AT_ONCE]))
            fields = {"db": self._v1_place["db"], "q": ";".join(statements)}
            answer = self._request("POST", "/query", self._settings, data=fields)
            try:
                errors = [result.get("error") for result in json.loads(answer.content)["results"]]
            except (ValueError, KeyError, TypeError, AttributeError):
                errors = []
            if answer.status_code != HTTPStatus.OK or errors != [None] * len(statements):
                return str(next(filter(None, errors), _refusal(answer)))
        return ""

    def _delete_v2(self, ranges: Sequence[Range]) -> str:
        for body in map(_delete_predicate, ranges):
            answer = self._request("POST", "/api/v2/delete", self._settings, params=self._v2_place, json=body)
            if answer.status_code != HTTPStatus.NO_CONTENT:
                return _refusal(answer)
        return ""

    def _request(self, method: str, path: str, settings: Settings, **content: Any) -> requests.Response:
        headers = {"Content-Type": "text/plain"} if path.endswith("/write") else {}
        if settings.token:
            headers["Authorization"] = _authorization(settings.token, path)
        content |= {"headers": headers, "timeout": self._timeout}
        try:
            # A redirect may lead to a login page that answers 200 and stores nothing.
            return self._session.request(method, settings.url + path, allow_redirects=False, **content)
        except OSError as error:
            raise failures.no_answer(settings, http.root_cause(error)) from None


@contextmanager
def connect(settings: Settings, patient: bool = True) -> Iterator[Connection]:
    """A caller that will try again by itself need not be `patient`."""
    with http.session(RETRY if patient else RETRY.new(total=0)) as session:
        # The database is in the lab, and a proxy that is set for downloads must not get its token.
        session.trust_env = False
        session.verify = settings.ca_file or True
        yield Connection(session, settings, TIMEOUT_SECONDS if patient else _IMPATIENT_SECONDS)


def _authorization(token: str, path: str) -> str:
    """Only InfluxDB 1.x has user:password. Its own paths need that as a login, and it reads one word only."""
    if path == "/write" or (":" in token and (" " in token or path != "/api/v2/write")):
        login = token if ":" in token else f"bootmatrix:{token}"
        return f"Basic {base64.b64encode(login.encode()).decode()}"
    # Headers are sent as Latin-1, and the server compares a password's UTF-8 bytes.
    return f"Token {token.encode().decode('latin-1')}"


def _refusal(answer: requests.Response) -> str:
    return answer.content.decode(errors="replace").strip() or f"HTTP {answer.status_code}"


def _delete_statement(part: Range) -> str:
    terms = [f'"{name}" = ' + _quoted(text, "'") for name, text in part.tags]
    terms += [f"time >= {part.first}", f"time <= {part.last}"]
    return f'DELETE FROM "{part.measurement}" WHERE {" AND ".join(terms)}'


def _delete_predicate(part: Range) -> dict[str, str]:
    """The range ends a nanosecond late, so it covers `last` even if the server leaves the end out."""
    terms = [f'"{name}"=' + _quoted(text, '"') for name, text in part.tags]
    return {
        "predicate": " AND ".join([f'_measurement="{part.measurement}"', *terms]),
        "start": f"{np.datetime64(part.first, 'ns')}Z",
        "stop": f"{np.datetime64(part.last + 1, 'ns')}Z",
    }


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
