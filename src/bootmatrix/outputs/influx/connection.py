"""Writing, deleting and querying points in InfluxDB 1.6 or later, and explaining its refusals."""

import base64
import json
import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import numpy as np
import requests
from urllib3 import Retry

from bootmatrix.outputs.influx.ledger import Range
from bootmatrix.outputs.influx.settings import READ_TOKEN, Settings
from bootmatrix.util import http
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

_LONGEST_ANSWER = 400
_ABOUT_THE_NAME = re.compile(r"\b(db|database or rp) name\b")


class WriteError(BootmatrixError):
    """A request failed. The message gives the cause and its remedy."""


class CannotDeleteError(BootmatrixError):
    """The server refused to delete. The message is its answer."""


def cannot_delete(settings: Settings, answers: list[str]) -> CannotDeleteError:
    return CannotDeleteError(
        "; ".join(_without_secrets(settings, _message(answer)) for answer in answers if answer)
    )


def refusal(settings: Settings, status: int, content: bytes) -> WriteError:
    if status < 300:
        return not_influxdb(f"it answered a write with HTTP {status}, not 204")
    try:
        return _explained(settings, status, content.decode())
    except UnicodeDecodeError:
        return not_influxdb("its answer is not text")


def _explained(settings: Settings, status: int, body: str) -> WriteError:
    said = _without_secrets(settings, _message(body))
    answer = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    if 300 <= status < 400:
        return WriteError(f"the server redirects (HTTP {status}). Set INFLUX_URL to InfluxDB's own address.")
    if status in (401, 403):
        what = "INFLUX_TOKEN was refused" if settings.token else "the server wants a login"
        return WriteError(
            f"{what} ({answer}). Set INFLUX_TOKEN to a token that may write to '{settings.bucket}', "
            "or to user:password on InfluxDB 1.x."
        )
    if status in (404, 405) and not body.lstrip().startswith("{"):
        return not_influxdb(f"it has no write endpoint (HTTP {status})")
    if status == 404 and said.startswith("organization"):
        return WriteError(
            f"the organisation was not found ({answer}). Set INFLUX_ORG to the one that owns the bucket."
        )
    if status == 404 or "retention policy not found" in said:
        return WriteError(
            f"the database or bucket '{settings.bucket}' was not found ({answer}). "
            "Create it, or correct INFLUX_BUCKET and INFLUX_ORG."
        )
    if "partial write" in said or status == 422:
        return WriteError(f"the server stored only some of the points ({answer}). {_partial_remedy(said)}")
    if status == 413:
        return WriteError(
            f"even a single point is too large for the server or its proxy ({answer}). Raise its limit."
        )
    if status == 400 and _ABOUT_THE_NAME.search(said):
        return WriteError(
            f"the server takes no database named '{settings.bucket}' ({answer}). Correct INFLUX_BUCKET."
        )
    if status == 400:
        # Some editions of InfluxDB 3 store the good lines of such a batch, and need not say so.
        return WriteError(f"the server refused some or all of the points ({answer}). {_partial_remedy(said)}")
    return WriteError(f"the server refused the points ({answer}). Look at its log.")


def no_answer(settings: Settings, cause: BaseException) -> WriteError:
    detail = _without_secrets(settings, getattr(cause, "strerror", None) or str(cause))
    if isinstance(cause, ssl.SSLCertVerificationError):
        return WriteError(
            f"the server's certificate is not trusted ({cause.verify_message}). Use the name that it was "
            "issued for, and set INFLUX_CA_CERT to the PEM file of a private certificate authority."
        )
    if isinstance(cause, ssl.SSLError):
        return WriteError(f"TLS failed ({detail}). Check whether INFLUX_URL should start with http://.")
    return WriteError(f"the server did not answer ({detail}). Check that it runs, and INFLUX_URL.")


def not_influxdb(evidence: str) -> WriteError:
    return WriteError(f"the server does not seem to be InfluxDB: {evidence}. Check INFLUX_URL and its port.")


def _partial_remedy(said: str) -> str:
    if "type conflict" in said or "column_type" in said:
        return "Something else has written that field with another type: use a bucket of bootmatrix's own."
    if "retention" in said:
        return "The results are older than the bucket keeps data: give it unlimited retention."
    return "Look at its log."


def _message(body: str) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(answer := json.loads(body), dict):
            # Up to 3.4, `error` is only a heading, and the cause stands under `data`.
            details = answer.get("data")
            cause = details.get("error_message") if isinstance(details, dict) else None
            return str(cause or answer.get("message") or answer.get("error") or body)
    return body


def _without_secrets(settings: Settings, text: str) -> str:
    """Takes the token out of an answer, since a proxy's error page can repeat the request's headers."""
    password = settings.token.partition(":")[2]
    forms = (settings.token, base64.b64encode(settings.token.encode()).decode(), password)
    for secret in filter(None, forms):
        text = text.replace(secret, "***")
    text = " ".join(re.sub(r"\bBasic \S+", "Basic ***", text).split())
    return printable(text[:_LONGEST_ANSWER]) + "..." * (len(text) > _LONGEST_ANSWER)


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
        """Returns only when the server has stored every line."""
        answer = self._post_lines("\n".join(lines).encode())
        # A proxy's limit can be far below InfluxDB's: nginx starts with 1 MB.
        if answer.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and (half := len(lines) // 2):
            self.write(lines[:half])
            self.write(lines[half:])
        elif answer.status_code != HTTPStatus.NO_CONTENT:
            raise refusal(self._settings, answer.status_code, answer.content)

    def delete(self, ranges: Sequence[Range]) -> None:
        """Raises CannotDeleteError if the server refuses in the terms of both 1.x and 2.x."""
        if (of_v1 := self._delete_v1(ranges)) and (of_v2 := self._delete_v2(ranges)):
            raise cannot_delete(self._settings, [of_v1, of_v2])

    def query(self, influxql: str, **parameters: str) -> list[dict[str, Any]] | None:
        """Returns the rows, with `time` in nanoseconds, or None if the token may only write."""
        settings = self._settings.for_reading()
        fields = self._v1_place | {"epoch": "ns", "q": influxql, "params": json.dumps(parameters)}
        answer = self._request("GET", "/query", settings, params=fields)
        status = answer.status_code
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise refusal(settings, status, answer.content)
        with suppress(ValueError, KeyError, TypeError):
            [result] = json.loads(answer.content)["results"]
            if status == HTTPStatus.OK and "error" not in result:
                found = result.get("series", [])
                return [dict(zip(one["columns"], row, strict=True)) for one in found for row in one["values"]]
        if settings.read_token:
            raise WriteError(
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
        """Returns the refusal, if there is one. It can come with HTTP 200."""
        for start in range(0, len(ranges), _DELETIONS_AT_ONCE):
            statements = list(map(_delete_statement, ranges[start : start + _DELETIONS_AT_ONCE]))
            fields = {"db": self._v1_place["db"], "q": ";".join(statements)}
            answer = self._request("POST", "/query", self._settings, data=fields)
            try:
                errors = [result.get("error") for result in json.loads(answer.content)["results"]]
            except (ValueError, KeyError, TypeError, AttributeError):
                errors = []
            if answer.status_code != HTTPStatus.OK or errors != [None] * len(statements):
                return str(next(filter(None, errors), _answer_text(answer)))
        return ""

    def _delete_v2(self, ranges: Sequence[Range]) -> str:
        for body in map(_delete_predicate, ranges):
            answer = self._request("POST", "/api/v2/delete", self._settings, params=self._v2_place, json=body)
            if answer.status_code != HTTPStatus.NO_CONTENT:
                return _answer_text(answer)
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
            raise no_answer(settings, http.root_cause(error)) from None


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


def _answer_text(answer: requests.Response) -> str:
    return answer.content.decode(errors="replace").strip() or f"HTTP {answer.status_code}"


def _delete_statement(part: Range) -> str:
    terms = [f'"{name}" = ' + _literal(text, "'") for name, text in part.tags]
    terms += [f"time >= {part.first}", f"time <= {part.last}"]
    return f'DELETE FROM "{part.measurement}" WHERE {" AND ".join(terms)}'


def _delete_predicate(part: Range) -> dict[str, str]:
    """The range ends a nanosecond late, so it covers `last` even if the server leaves the end out."""
    terms = [f'"{name}"=' + _literal(text, '"') for name, text in part.tags]
    return {
        "predicate": " AND ".join([f'_measurement="{part.measurement}"', *terms]),
        "start": f"{np.datetime64(part.first, 'ns')}Z",
        "stop": f"{np.datetime64(part.last + 1, 'ns')}Z",
    }


def _literal(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
