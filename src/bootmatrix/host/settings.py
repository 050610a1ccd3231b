"""The inventory variables that begin with `bootmatrix_`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)

from bootmatrix.host.findings import Overridable
from bootmatrix.host.shell import HOST_FOLDER, WINDOWS_FOLDER, System
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import in_plain_words
from bootmatrix.util.spelling import suggest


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
"""A command is a program and its arguments, or one line for the controller's shell."""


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
    """Redfish's `Targets`, in place of those that go with the BMC's maker."""
    update_apply_time: Literal["Immediate", "OnReset"] | None = None
    """Redfish's `@Redfish.OperationApplyTime`, likewise."""
    update_oem: dict[str, JsonValue] = {}
    """The `Oem` parameters of an upload, likewise."""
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


PREFIX = "bootmatrix_"
VARIABLE_PREFIX = f"{PREFIX}var_"
"""Inventory variables with this prefix give values to experiments' variables."""


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _require_full_path(path: str) -> str:
    if not re.match(r"/|[A-Za-z]:[\\/]", path):
        raise ValueError("give a full path, such as /mnt/scratch or D:\\scratch")
    return path


_TaskFiles = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])
]


class Hooks(Strict):
    before_sweep: _TaskFiles = Field(default_factory=list)
    after_boot: _TaskFiles = Field(default_factory=list)
    after_workloads: _TaskFiles = Field(default_factory=list)
    after_sweep: _TaskFiles = Field(default_factory=list)


class HostSettings(Strict):
    system: System = "linux"
    size: Literal["full", "quick"] = "full"
    """The size of the workloads, unless the experiment sets one."""
    boot_seconds: NonNegativeInt = 120
    """How long a reboot usually takes. Estimates use it until a sweep has timed one."""
    settle_seconds: NonNegativeInt = 10
    """The pause between the end of start-up and the first workload."""
    quiet_seconds: NonNegativeInt = 60
    """After that pause, the longest wait for a quiet second. 0 does not wait."""
    update_seconds: NonNegativeInt = 1500
    """How long installing or removing one Windows update takes, for estimates and budgets."""
    work_directory: Annotated[str, AfterValidator(_require_full_path)] = f"{HOST_FOLDER}/work"
    """Where workloads make their files. On Windows, the default is `work` in bootmatrix's folder."""
    tools: str | None = None
    """A folder on the controller with programs, jars and tarballs to use in place of downloads."""
    builder: str | None = None
    """The inventory host that builds this host's kernels from git, in place of the controller."""
    peer: str | None = None
    """The host of the lab that sends this one the load of a workload with `where: peer`."""
    peer_address: str | None = None
    """This host's IPv4 address on the test network, or the peer's. Default: the peer's `ansible_host`."""
    peer_port: Annotated[int, Field(ge=1, le=65535)] = 11100
    """The port on the test address through which the peer keeps in step with this host."""
    reboot_timeout: PositiveInt = 1200
    """The seconds to wait for a host in each step of its recovery."""
    panic_seconds: PositiveInt = 30
    """How long a test boot waits after a kernel panic before it reboots."""
    watchdog_seconds: NonNegativeInt = 180
    """The time-out of the hardware watchdog. 0 leaves the watchdog alone."""
    dead_man_seconds: PositiveInt = 600
    """A test boot reboots itself after this much silence beyond the time limit of its last step."""
    claim_wait_seconds: NonNegativeInt = 0
    """How long to wait for a host that another sweep has claimed."""
    ignore: Annotated[list[Overridable], BeforeValidator(_as_list)] = Field(default_factory=list)
    """The preflight checks to pass over."""
    power: Power | None = None
    """How to reset the host. Give one of its keys."""
    bios: BiosControl = BiosControl()
    """How the BIOS is changed. The default is the Redfish BMC that resets the host, or else by hand."""
    console_command: Command | None = None
    """A command that prints the serial console after a failed boot. It has 30 s; 200 lines are kept."""
    command_environment: dict[str, Secret] = Field(default_factory=dict)
    """Secret environment variables for the power, BIOS and console commands."""
    hooks: Hooks = Hooks()
    """Your own task files to run in a sweep. Each moment takes one file or a list."""
    guest: str | None = None
    """The guest of the virtual fleet that stands behind this host."""
    variables: dict[str, Any] = Field(default_factory=dict)

    @property
    def bios_bmc(self) -> Redfish | None:
        """Unless the inventory names another way, the BMC that controls the power sets the BIOS too."""
        if self.bios.commands or self.bios.by_hand:
            return None
        return self.bios.redfish or (self.power.redfish if self.power else None)

    @property
    def bios_commands(self) -> BiosCommands:
        return self.bios.commands or BiosCommands()

    @property
    def sets_bios_by_hand(self) -> bool:
        return not (self.bios_bmc or self.bios_commands.set)

    @property
    def flashes_by_hand(self) -> bool:
        return not (self.bios_bmc or self.bios_commands.flash)


def read_settings(host: str, variables: Mapping[str, Any]) -> HostSettings:
    """`variables` are the host's own whose names begin with PREFIX. No value is ever quoted in an error."""
    given: dict[str, Any] = {}
    for name, value in variables.items():
        if name.startswith(VARIABLE_PREFIX):
            given.setdefault("variables", {})[name.removeprefix(VARIABLE_PREFIX)] = value
        elif value is not None:
            given[name.removeprefix(PREFIX)] = value
    if given.get("system") == "windows":
        given.setdefault("work_directory", rf"{WINDOWS_FOLDER}\work")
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
    if kind == "missing":
        return f"{name} is missing. Add it."
    if kind == "model_type":
        return f"{name}: give a mapping. Its keys can be {', '.join(_model_at(location).model_fields)}."
    if kind != "extra_forbidden":
        return f"{name}: {in_plain_words(message)}."
    if len(location) == 1:
        return f"{name} is unknown. {suggest(name, (PREFIX + known for known in HostSettings.model_fields))}"
    return f"{name} is unknown. {suggest(str(location[-1]), _model_at(location[:-1]).model_fields)}"


def _model_at(location: tuple[int | str, ...]) -> type[BaseModel]:
    model: Any = HostSettings
    for key in (part for part in location if isinstance(part, str)):
        # The field is a model, an optional one, or a list of them.
        kind = model.model_fields[key].annotation
        model = (*get_args(kind), kind)[0]
    return cast(type[BaseModel], model)


Size = Literal["full", "quick"]
