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
    """The system's id, where the BMC has several."""
    validate_certs: bool = True
    ca_path: str | None = None
    """The PEM file of a private certificate authority."""


class Ipmi(Strict):
    address: str
    port: PositiveInt = 623
    username: str
    password: Secret


class Power(Strict):
    redfish: Redfish | None = None
    ipmi: Ipmi | None = None
    command: Command | None = None
    """A command on the controller. A list is run as it is, and one string goes to the shell."""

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
    """It prints the attributes in effect, as `NAME=VALUE` lines."""
    set: Command | None = None
    """It takes such lines on standard input, for the next boot. It needs `read`."""
    flash: Command | None = None
    """It writes `$BOOTMATRIX_IMAGE`, of `$BOOTMATRIX_VERSION`, and exits 0 only when that is done."""

    @model_validator(mode="after")
    def _can_read_back(self) -> Self:
        if self.set and not self.read:
            raise ValueError("give read too, so that what set changes can be proven and restored")
        return self


class BiosControl(Strict):
    redfish: Redfish | None = None
    """A BMC other than the one that resets the host, with the same keys."""
    commands: BiosCommands | None = None
    """They run on the controller with `$BOOTMATRIX_HOST` set. What has no command is done by hand."""
    by_hand: bool = False
    """Whether a person makes the changes although there is a BMC."""
    allow_flash: bool = False
    """The consent to flash this host."""
    images: list[BiosImage] = []
    """Each has a `file` or a `url`. Nothing is flashed unless the present version is among them."""
    update_targets: list[str] = []
    """Redfish's `Targets`, for a BMC that needs them."""
    usual_attributes: dict[str, Annotated[str, BeforeValidator(_as_text)]] = {}
    """The original values of attributes that the host cannot show."""
    flash_seconds: NonNegativeInt = 600
    """How long a flash usually takes, for estimates and budgets."""
    flash_timeout: PositiveInt = 3600
    """The seconds to wait for a flash, and for the boot after it."""
    by_hand_timeout: PositiveInt = 24 * 3600
    """The seconds to wait for a person, after which the host is given up."""

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if bool(self.redfish) + bool(self.commands) + self.by_hand > 1:
            raise ValueError("give at most one of redfish, commands and by_hand")
        return self
