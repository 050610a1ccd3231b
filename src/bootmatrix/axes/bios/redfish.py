"""Requests to a BMC, for what Ansible's modules cannot send or do not tell."""

import contextlib
import ssl
import time
import warnings
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bootmatrix.axes.bios.model import BiosError
from bootmatrix.host.commands import without_secrets
from bootmatrix.host.settings import HostSettings, Redfish
from bootmatrix.util.quoting import printable
from bootmatrix.util.waiting import waiting

if TYPE_CHECKING:
    from requests import Response

# A BMC is busy for a while after a boot, and gone while it restarts.
_PAUSES = (2, 5, 10, 20, 40, 60)
_SECONDS = 60
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)

Resource = dict[str, Any]


class NoAnswerError(BiosError):
    """The BMC may have got the request all the same."""


class StatusError(BiosError):
    def __init__(self, text: str, status: int, details: list[Resource]) -> None:
        super().__init__(text)
        self.status, self.details = status, details


@dataclass(frozen=True)
class Bmc:
    login: Redfish
    settings: HostSettings

    @cached_property
    def root(self) -> Resource:
        return self.get("/redfish/v1/")

    @cached_property
    def system(self) -> Resource:
        members = self.get(link(self.root, "Systems")).get("Members", [])
        places = {each["@odata.id"].rstrip("/").rpartition("/")[2]: each["@odata.id"] for each in members}
        systems = [self.get(place) for name, place in places.items() if self.login.system in (None, name)]
        if len(with_bios := [each for each in systems if "Bios" in each]) != 1:
            raise BiosError(
                f"the BMC has no single BIOS that fits among its systems ({', '.join(places) or 'none'}). "
                "Name the host's in the inventory's `system`, or use `commands` or `by_hand`"
            )
        return with_bios[0]

    def is_by(self, maker: str) -> bool:
        """Older firmware names its maker only by its own additions."""
        return maker in (self.root.get("Vendor"), *self.root.get("Oem", {}))

    def get(self, address: str) -> Resource:
        return resource_in(self.request("GET", address, "could not be read"))

    @waiting("for its BMC")
    def request(self, method: str, address: str, failure: str, **options: Any) -> "Response":
        """A change is sent again only if the BMC has said that it is too busy to take it."""
        for pause in _PAUSES:
            try:
                return self.request_once(method, address, failure, **options)
            except NoAnswerError:
                if method != "GET":
                    raise
            except StatusError as error:
                is_fault = method == "GET" and error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
                if not (is_fault or error.status in _BUSY):
                    raise
            time.sleep(pause)
        return self.request_once(method, address, f"{failure} in {sum(_PAUSES)} s", **options)

    def request_once(self, method: str, address: str, failure: str, **options: Any) -> "Response":
        # Every sweep loads this module, few have a BMC, and requests is slow to import.
        from urllib3.exceptions import InsecureRequestWarning

        from bootmatrix.util import http

        login = self.login
        authority = str(Path(login.ca_path).expanduser()) if login.ca_path else True
        usual: dict[str, Any] = {
            "auth": (login.username.encode(), login.password.get_secret_value().encode()),
            "verify": login.validate_certs and authority,
            "timeout": _SECONDS,
        }
        # The login goes to the inventory's address only, whatever a link says.
        url = urlsplit(address)._replace(scheme="https", netloc=login.address).geturl()
        try:
            with (
                http.session() as session,
                warnings.catch_warnings(category=InsecureRequestWarning, action="ignore"),
            ):
                session.headers.update({"Accept": "application/json", "OData-Version": "4.0"})
                answer = session.request(method, url, **usual | options)
        except (OSError, ValueError) as error:
            cause = http.root_cause(error)
            is_lasting = isinstance(cause, ssl.SSLCertVerificationError | FileNotFoundError | ValueError)
            raise (BiosError if is_lasting else NoAnswerError)(self._words(failure, str(cause))) from error
        if answer.status_code in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT):
            raise NoAnswerError(self._words(failure, f"HTTP Error {answer.status_code} from a proxy"))
        if not answer.ok:
            details = _details(resource_in(answer))
            cause_text = f"HTTP Error {answer.status_code} for {address}. {messages_in(details)}"
            raise StatusError(self._words(failure, cause_text), answer.status_code, details)
        return answer

    def _words(self, failure: str, cause: str) -> str:
        return printable(without_secrets(f"the BMC {failure}: {cause}", self.settings)).rstrip(". ")


def link(resource: Resource, name: str) -> str:
    if not (address := resource.get(name, {}).get("@odata.id")):
        raise BiosError(
            f"the BMC offers no {name}. Use `commands` or `by_hand` in this host's bootmatrix_bios"
        )
    return str(address)


def messages_in(details: list[Resource]) -> str:
    messages = (each.get("Message") or each.get("MessageId") for each in details)
    return " ".join(dict.fromkeys(filter(None, messages)))


def resource_in(answer: "Response") -> Resource:
    """An answer that is no JSON object counts as an empty one."""
    with contextlib.suppress(ValueError):
        if isinstance(body := answer.json(), dict):
            return body
    return {}


def _details(body: Resource) -> list[Resource]:
    if not isinstance(error := body.get("error"), dict):
        return []
    details = error.get("@Message.ExtendedInfo", [])
    return [*details, *[{"Message": error.get("message")}] * (not any("Message" in each for each in details))]
