"""Where InfluxDB is, from the INFLUX_* variables. No message repeats a value that may hold a secret."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from bootmatrix.util.errors import InputError

DEFAULT_BUCKET = "bootmatrix"
READ_TOKEN = "INFLUX_READ_TOKEN"
_EXAMPLE = "such as http://localhost:8086"


@dataclass(frozen=True)
class Settings:
    url: str
    bucket: str
    org: str
    token: str = field(repr=False)
    ca_file: str | None
    read_token: str = field(default="", repr=False)

    def for_reading(self) -> "Settings":
        return replace(self, token=self.read_token or self.token)


def read_settings(environment: Mapping[str, str]) -> Settings:
    url, bucket, org, token, ca_file = (
        _variable(environment, f"INFLUX_{name}") for name in ("URL", "BUCKET", "ORG", "TOKEN", "CA_CERT")
    )
    _check_url(url)
    if ca_file:
        _check_ca_file(ca_file)
    return Settings(
        url.rstrip("/"),
        bucket or DEFAULT_BUCKET,
        org or "-",
        token,
        ca_file or None,
        _variable(environment, READ_TOKEN),
    )


def _variable(environment: Mapping[str, str], name: str) -> str:
    value = environment.get(name, "").strip()
    if not value.isprintable():
        raise InputError(f"{name} holds a line break or another invisible character. Set it again.")
    return value


def _check_url(url: str) -> None:
    if not url:
        raise InputError(f"INFLUX_URL is not set. Set it to the server's address, {_EXAMPLE}.")
    if any(mark in url for mark in "@?#"):
        raise InputError(
            f"INFLUX_URL holds a login or a query. Give only the address, {_EXAMPLE}, "
            "and put the token, or user:password, in INFLUX_TOKEN."
        )
    try:
        parts = parse_url(url)
    except LocationParseError:
        parts = None
    if parts is None or parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"INFLUX_URL is not an http or https address. Set it to one, {_EXAMPLE}.")


def _check_ca_file(file: str) -> None:
    try:
        ssl.create_default_context(cafile=file)
    except OSError as error:
        raise InputError(
            f"INFLUX_CA_CERT does not name a readable PEM certificate ({error.strerror}). Check the path."
        ) from None
