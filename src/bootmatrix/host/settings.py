"""The inventory variables that begin with `bootmatrix_`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, cast, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from bootmatrix.host.controls import BiosCommands, BiosControl, Command, Ipmi, Power, Redfish, Secret, Strict
from bootmatrix.host.findings import Overridable
from bootmatrix.host.shell import HOST_FOLDER, WINDOWS_FOLDER, System
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import in_plain_words
from bootmatrix.util.spelling import suggest

__all__ = ["PREFIX", "VARIABLE_PREFIX", "HostSettings", "Ipmi", "Power", "Redfish", "read_settings"]

PREFIX = "bootmatrix_"
VARIABLE_PREFIX = f"{PREFIX}var_"
"""Of the values for experiments' variables."""


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _require_full_path(path: str) -> str:
    if not re.match(r"/|[A-Za-z]:[\\/]", path):
        raise ValueError("give a full path, such as /mnt/scratch or D:\\scratch")
    return path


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
