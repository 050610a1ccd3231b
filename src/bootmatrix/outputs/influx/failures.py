"""What a failed write means, and what to do about it."""

import base64
import json
import re
import ssl
from contextlib import suppress

from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

_LONGEST_ANSWER = 400
_ABOUT_THE_NAME = re.compile(r"\b(db|database or rp) name\b")


class WriteError(BootmatrixError):
    """The message is the cause and its remedy."""


class CannotDeleteError(BootmatrixError):
    """The message is the server's answer."""


def cannot_delete(settings: Settings, answers: list[str]) -> CannotDeleteError:
    return CannotDeleteError("; ".join(_quoted(settings, _message(answer)) for answer in answers if answer))


def refusal(settings: Settings, status: int, content: bytes) -> WriteError:
    if status < 300:
        return not_influxdb(f"it answered a write with HTTP {status}, not 204")
    try:
        return _refusal(settings, status, content.decode())
    except UnicodeDecodeError:
        return not_influxdb("its answer is not text")


def _refusal(settings: Settings, status: int, body: str) -> WriteError:
    said = _quoted(settings, _message(body))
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
    detail = _quoted(settings, getattr(cause, "strerror", None) or str(cause))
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


def _quoted(settings: Settings, text: str) -> str:
    """A proxy's error page can repeat the request's headers."""
    password = settings.token.partition(":")[2]
    forms = (settings.token, base64.b64encode(settings.token.encode()).decode(), password)
    for secret in filter(None, forms):
        text = text.replace(secret, "***")
    text = " ".join(re.sub(r"\bBasic \S+", "Basic ***", text).split())
    return printable(text[:_LONGEST_ANSWER]) + "..." * (len(text) > _LONGEST_ANSWER)
