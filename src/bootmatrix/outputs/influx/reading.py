"""Asking InfluxDB in InfluxQL, which every version answers at /query. Only slices need to."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

import urllib3

from bootmatrix.outputs.influx import failures
from bootmatrix.outputs.influx.connection import request
from bootmatrix.outputs.influx.settings import Settings, read_settings

READ_TOKEN = "INFLUX_READ_TOKEN"


@dataclass(frozen=True)
class Reader:
    settings: Settings
    has_own_token: bool

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> Self:
        token = environment.get(READ_TOKEN, "").strip()
        return cls(read_settings({**environment, **({"INFLUX_TOKEN": token} if token else {})}), bool(token))

    def rows(self, query: str, **parameters: str) -> list[dict[str, Any]] | None:
        """With `time` in nanoseconds. None if the token is one that may only write. Raises WriteError."""
        response = self._ask(query, parameters)
        if (
            response.status >= HTTPStatus.INTERNAL_SERVER_ERROR
            or response.status == HTTPStatus.TOO_MANY_REQUESTS
        ):
            raise failures.refusal(self.settings, response.status, response.data.decode(errors="replace"))
        try:
            [result] = response.json()["results"]
            if response.status == HTTPStatus.OK and "error" not in result:
                found = result.get("series", [])
                return [dict(zip(one["columns"], row, strict=True)) for one in found for row in one["values"]]
        except (ValueError, KeyError, TypeError):
            pass
        if self.has_own_token:
            raise failures.WriteError(
                f"{READ_TOKEN} could not query '{self.settings.bucket}' (HTTP {response.status}). Check that "
                "it exists and that the token, or user:password on InfluxDB 1.x, may read it."
            )
        return None

    def _ask(self, query: str, parameters: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
        database, _, policy = self.settings.bucket.partition("/")
        fields = {"db": database, "rp": policy, "epoch": "ns", "q": query, "params": json.dumps(parameters)}
        return request(self.settings, "GET", "/query", fields=fields)
