"""The inventory variables that begin with `bootmatrix_`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)

from bootmatrix.boot.findings import Overridable
from bootmatrix.errors import InputError
from bootmatrix.shell import HOST_FOLDER
from bootmatrix.spelling import suggest

PREFIX = "bootmatrix_"


def _as_secret(value: object) -> str:
    # A password of digits is a number to YAML. An empty one must not become the word None.
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("give it as text, in quotes")
    return str(value)


def _as_command(value: object) -> object:
    if isinstance(value, list) and value and all(isinstance(word, str | int | float) for word in value):
        return [str(word) for word in value]
    if not (isinstance(value, str) and value.strip()):
        raise ValueError("give a list of a program and its arguments, or one line for the shell")
    return value


Secret = Annotated[SecretStr, BeforeValidator(_as_secret)]
Command = Annotated[list[str] | str, BeforeValidator(_as_command)]
"""A program and its arguments, or one line for the controller's shell."""


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Redfish(_Strict):
    address: str
    username: str
    password: Secret
    system: str | None = None
    validate_certs: bool = True
    ca_path: str | None = None


class Ipmi(_Strict):
    address: str
    port: PositiveInt = 623
    username: str
    password: Secret


class Power(_Strict):
    redfish: Redfish | None = None
    ipmi: Ipmi | None = None
    command: Command | None = None

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if [self.redfish, self.ipmi, self.command].count(None) != 2:
            raise ValueError("give exactly one of redfish, ipmi and command")
        return self

    @property
    def method(self) -> Literal["redfish", "ipmi", "command"]:
        return "redfish" if self.redfish else "ipmi" if self.ipmi else "command"


class HostSettings(_Strict):
    size: Literal["full", "quick"] = "full"
    boot_seconds: NonNegativeInt = 120
    settle_seconds: NonNegativeInt = 10
    work_directory: Annotated[str, Field(pattern="^/")] = f"{HOST_FOLDER}/work"
    reboot_timeout: PositiveInt = 1200
    panic_seconds: PositiveInt = 30
    watchdog_seconds: NonNegativeInt = 180
    dead_man_seconds: PositiveInt = 600
    claim_wait_seconds: NonNegativeInt = 0
    ignore: Annotated[list[Overridable], BeforeValidator(_as_list)] = []
    power: Power | None = None
    console_command: Command | None = None
    command_environment: dict[str, Secret] = {}
    guest: str | None = None


def read_settings(host: str, variables: Mapping[str, Any]) -> HostSettings:
    """`variables` are the host's own whose names begin with PREFIX. No value is ever quoted in an error."""
    given = {name.removeprefix(PREFIX): value for name, value in variables.items() if value is not None}
    try:
        return HostSettings.model_validate(given)
    except ValidationError as error:
        faults = dict.fromkeys(
            _explain(fault["type"], fault["loc"], fault["msg"]) for fault in error.errors()
        )
        raise InputError(f"in the inventory, for {host}: {' '.join(faults)}") from None


def _explain(kind: str, location: tuple[int | str, ...], message: str) -> str:
    # With no space after its colon, YAML takes `password:secret` for one key.
    name = PREFIX + ".".join(str(part).partition(":")[0] for part in location)
    if kind != "extra_forbidden":
        return f"{name}: {message.removeprefix('Value error, ')}."
    if len(location) == 1:
        return f"{name} is unknown. {suggest(name, (PREFIX + known for known in HostSettings.model_fields))}"
    model: type[BaseModel] = (
        Redfish if "redfish" in location[:-1] else Ipmi if "ipmi" in location[:-1] else Power
    )
    return f"{name} is unknown. {suggest(str(location[-1]), model.model_fields)}"
