"""How the inventory says that a host's power and BIOS are controlled."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    StringConstraints,
    model_validator,
)


def _as_text(value: object) -> str:
    # YAML has already made 1.8 of 1.80, and true of On. An empty value must not become the word None.
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("give it as text, in quotes")
    return str(value)


def _as_command(value: object) -> object:
    if isinstance(value, list) and value and all(isinstance(word, str | int | float) for word in value):
        return [str(word) for word in value]
    if not (isinstance(value, str) and value.strip()):
        raise ValueError("give a list of a program and its arguments, or one line for the shell")
    return value


def _as_version(value: object) -> str:
    # To YAML, 0400 is the number 256.
    if not isinstance(value, str):
        raise ValueError('give it in quotes, such as "1.80", or YAML reads it as a number')
    return value.strip()


def _as_checksum(value: object) -> str:
    text = _as_text(value).strip().lower().removeprefix("sha256:")
    if len(text) != 64 or text.strip("0123456789abcdef"):
        raise ValueError("give the 64 hexadecimal digits that sha256sum prints")
    return text


Secret = Annotated[SecretStr, BeforeValidator(_as_text)]
Command = Annotated[list[str] | str, BeforeValidator(_as_command)]
"""A program and its arguments, or one line for the controller's shell."""


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Redfish(Strict):
    address: str
    username: str
    password: Secret
    system: str | None = None
    validate_certs: bool = True
    ca_path: str | None = None


class Ipmi(Strict):
    address: str
    port: PositiveInt = 623
    username: str
    password: Secret


class Power(Strict):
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


class BiosImage(Strict):
    version: Annotated[str, BeforeValidator(_as_version)]
    sha256: Annotated[str, BeforeValidator(_as_checksum)]
    file: str | None = None
    url: Annotated[str, StringConstraints(pattern="^https?://")] | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.file is None) == (self.url is None):
            raise ValueError("give exactly one of file and url")
        return self


class BiosCommands(Strict):
    read: Command | None = None
    set: Command | None = None
    flash: Command | None = None

    @model_validator(mode="after")
    def _can_read_back(self) -> Self:
        if self.set and not self.read:
            raise ValueError("give read too, so that what set changes can be proven and restored")
        return self


class BiosControl(Strict):
    redfish: Redfish | None = None
    commands: BiosCommands | None = None
    by_hand: bool = False
    allow_flash: bool = False
    images: list[BiosImage] = []
    update_targets: list[str] = []
    usual_attributes: dict[str, Annotated[str, BeforeValidator(_as_text)]] = {}
    flash_seconds: NonNegativeInt = 600
    flash_timeout: PositiveInt = 3600
    by_hand_timeout: PositiveInt = 24 * 3600

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if bool(self.redfish) + bool(self.commands) + self.by_hand > 1:
            raise ValueError("give at most one of redfish, commands and by_hand")
        return self
