"""Writing and deleting points in InfluxDB 1.6 or later."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3
from influxdb_client.client.influxdb_client import InfluxDBClient
from influxdb_client.rest import ApiException
from influxdb_client.service.write_service import WriteService
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from bootmatrix.outputs.influx import failures
from bootmatrix.outputs.influx.deletion import as_request, as_statement
from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.outputs.influx.stale import Range

TIMEOUT_SECONDS = 30
_IMPATIENT_SECONDS = 10
_DELETIONS_AT_ONCE = 10
_LINE_PROTOCOL = "text/plain; charset=utf-8"

# Every point has a fixed time, so a batch may safely arrive twice. A refusal or a bad certificate is final,
# and a redirect is not followed: it may lead to a login page that answers 200 and stores nothing.
RETRY = Retry(
    total=3,
    other=0,
    redirect=False,
    allowed_methods=["POST"],
    status_forcelist=[429, 500, 502, 503, 504],
    backoff_factor=1,
    retry_after_max=60,
    raise_on_status=False,
)


class Connection:
    def __init__(self, client: InfluxDBClient, settings: Settings) -> None:
        self._client = client
        self._settings = settings
        self._has_v2_api = True

    def write(self, lines: list[str]) -> None:
        """Returns only when the server has stored every line. Raises WriteError."""
        try:
            status = self._post("\n".join(lines).encode())
        except ApiException as error:
            # A proxy's limit can be far below InfluxDB's: nginx starts with 1 MB.
            if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and (half := len(lines) // 2):
                self.write(lines[:half])
                self.write(lines[half:])
                return
            raise failures.refusal(self._settings, error.status, _body(error)) from None
        except HTTPError as error:
            raise failures.no_answer(self._settings, error) from None
        except UnicodeDecodeError:
            raise failures.not_influxdb("its answer is not text") from None
        if status != HTTPStatus.NO_CONTENT:
            raise failures.not_influxdb(f"it answered a write with HTTP {status}, not 204")

    def delete(self, ranges: Sequence[Range]) -> None:
        """Raises CannotDeleteError if the server will not, and WriteError if it does not answer."""
        if (of_v1 := self._delete_v1(ranges)) and (of_v2 := self._delete_v2(ranges)):
            raise failures.cannot_delete(self._settings, [of_v1, of_v2])

    def _delete_v1(self, ranges: Sequence[Range]) -> str:
        """The refusal, if there is one. It can come with HTTP 200."""
        database = self._settings.bucket.partition("/")[0]
        for start in range(0, len(ranges), _DELETIONS_AT_ONCE):
            statements = list(map(as_statement, ranges[start : start + _DELETIONS_AT_ONCE]))
            fields = {"db": database, "q": ";".join(statements)}
            response = request(self._settings, "POST", "/query", fields=fields, encode_multipart=False)
            try:
                errors = [result.get("error") for result in response.json()["results"]]
            except (ValueError, KeyError, TypeError, AttributeError):
                errors = []
            if response.status != HTTPStatus.OK or errors != [None] * len(statements):
                return str(next(filter(None, errors), _refusal(response)))
        return ""

    def _delete_v2(self, ranges: Sequence[Range]) -> str:
        path = "/api/v2/delete?" + urlencode({"org": self._settings.org, "bucket": self._settings.bucket})
        for part in ranges:
            response = request(self._settings, "POST", path, json=as_request(part))
            if response.status != HTTPStatus.NO_CONTENT:
                return _refusal(response)
        return ""

    def _post(self, body: bytes) -> int:
        if self._has_v2_api:
            try:
                return self._post_v2(body)
            except ApiException as error:
                # Before 1.8 this path gets a 404 in plain text. That for a missing bucket is in JSON.
                if error.status != HTTPStatus.NOT_FOUND or _body(error).lstrip().startswith("{"):
                    raise
                self._has_v2_api = False
        return self._post_v1(body)

    def _post_v2(self, body: bytes) -> int:
        # 1.x reads just one word after `Token`. A token of 2.x or 3.x has neither a colon nor a space.
        if ":" in self._settings.token and " " in self._settings.token:
            self._use_basic_authentication()
        _, status, _ = WriteService(self._client.api_client).post_write_with_http_info(
            self._settings.org, self._settings.bucket, body, precision="ns", content_type=_LINE_PROTOCOL
        )
        return int(status)

    def _post_v1(self, body: bytes) -> int:
        if self._settings.token:
            self._use_basic_authentication()
        database, _, policy = self._settings.bucket.partition("/")
        _, status, _ = self._client.api_client.call_api(
            "/write",
            "POST",
            query_params=[("db", database), ("rp", policy), ("precision", "ns")],
            header_params={"Content-Type": _LINE_PROTOCOL},
            body=body,
        )
        return int(status)

    def _use_basic_authentication(self) -> None:
        token = self._settings.token
        login = base64.b64encode((token if ":" in token else f"bootmatrix:{token}").encode()).decode()
        self._client.api_client.set_default_header("Authorization", f"Basic {login}")


@contextmanager
def connect(settings: Settings, patient: bool = True) -> Iterator[Connection]:
    """A caller that will try again by itself need not be `patient`."""
    with InfluxDBClient(
        settings.url,
        # Headers are sent as Latin-1, and the server compares a password's UTF-8 bytes.
        token=settings.token.encode().decode("latin-1"),
        timeout=(TIMEOUT_SECONDS if patient else _IMPATIENT_SECONDS) * 1000,
        retries=RETRY if patient else RETRY.new(total=0),
        verify_ssl=True,
        ssl_ca_cert=settings.ca_file,
    ) as client:
        yield Connection(client, settings)


def request(settings: Settings, method: str, path: str, **content: Any) -> urllib3.BaseHTTPResponse:
    """For what is not a write. Raises WriteError if there is no answer."""
    token = settings.token
    login = {"Authorization": f"Token {token.encode().decode('latin-1')}"} if token else {}
    if ":" in token:
        login = urllib3.make_headers(basic_auth=token, basic_auth_encoding="utf-8")
    limits: dict[str, Any] = {"timeout": TIMEOUT_SECONDS, "retries": RETRY.new(allowed_methods=[method])}
    try:
        with urllib3.PoolManager(ca_certs=settings.ca_file) as pool:
            return pool.request(
                method, settings.url + path, headers=login, redirect=False, **limits, **content
            )
    except HTTPError as error:
        raise failures.no_answer(settings, error) from None


def _refusal(response: urllib3.BaseHTTPResponse) -> str:
    return response.data.decode(errors="replace").strip() or f"HTTP {response.status}"


def _body(error: ApiException) -> str:
    return str(error.body or "")
