"""Reading registry values exactly, and setting them with win_regedit."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import Sections, powershell
from bootmatrix.mitigations.windows.settings import REGISTRY_BITS, RegistryValue, value_identity
from bootmatrix.util.errors import BootmatrixError

Values = dict[str, RegistryValue]
"""By `place_of`."""


def place_of(value: RegistryValue) -> str:
    return value_identity(value.path)


def by_place(values: Iterable[RegistryValue]) -> Values:
    return {place_of(value): value for value in values}


def reading_script(values: Iterable[RegistryValue]) -> str:
    wanted = [{"key": value.key, "name": value.name} for value in values]
    return powershell("registry_read", wanted=json.dumps(wanted))


def read_values(sections: Sections) -> Values:
    return by_place(_value(json.loads(line)) for line in sections["registry_values"].split("\n") if line)


def differing(wanted: Values, present: Values) -> list[RegistryValue]:
    return [value for place, value in wanted.items() if _content(value) != _content(present[place])]


def set_value(host: Host, value: RegistryValue) -> None:
    # With no name at all, `state: absent` would delete the whole key.
    place = {"path": value.key.replace("HKLM\\", "HKLM:\\", 1), "name": value.name, "delete_key": False}
    data = (
        list(bytes.fromhex(str(value.data)))
        if value.kind == "binary" and value.data is not None
        else value.data
    )
    content = {"state": "absent"} if data is None else {"data": data, "type": value.kind}
    if data == [] and value.kind == "multistring":
        # Given an empty list, win_regedit writes nothing. Given no data, it writes an empty list.
        del content["data"]
    host.module("ansible.windows.win_regedit", place | content, SCRIPT_SECONDS)


def _value(found: dict[str, Any]) -> RegistryValue:
    # .NET gives these signed.
    if found["kind"] in REGISTRY_BITS and found["data"] is not None:
        found["data"] %= 1 << REGISTRY_BITS[found["kind"]]
    try:
        return RegistryValue.model_validate(found)
    except ValidationError:
        raise BootmatrixError(
            f"{found['key']}\\{found['name']} is of the kind '{found['kind']}', which could not be restored. "
            "Leave that value out of the experiment"
        ) from None


def _content(value: RegistryValue) -> tuple[object, ...]:
    return () if value.data is None else (value.kind, value.data)
