"""What a host reported about itself in one boot. Stored as it was read, less its secrets."""

from typing import Self

from pydantic import BaseModel

from bootmatrix.mitigations.bios_build import BiosBuild
from bootmatrix.mitigations.linux.secrets import Secrets, hide_values, secrets_of

QUIET_PERCENT = 20
"""A quiet host's own work takes at most this much of one CPU."""


class Cpu(BaseModel):
    vendor: str = ""
    name: str = ""
    family: int | None = None
    model: int | None = None
    stepping: int | None = None


class KernelAnswer(BaseModel):
    """Holds what NtQuerySystemInformation gave for one class."""

    status: int
    words: list[int] = []
    """There are none from a kernel that is too old to know the class."""


class WindowsState(BaseModel):
    """None or nothing stands for a reading that could not be taken."""

    speculation: KernelAnswer | None = None
    """This is the answer for class 201."""
    kva_shadow: KernelAnswer | None = None
    """This is the answer for class 196."""
    override: int | None = None
    """`override`, `mask` and `disable_tsx` are as the registry holds them, or None if absent."""
    mask: int | None = None
    disable_tsx: int | None = None
    build: str = ""
    """It includes the update revision, as in `17763.379`."""
    is_server: bool = False
    logical_cpus: int | None = None
    pcid: bool | None = None
    """It says whether KVA shadow uses PCID and INVPCID, and is None while KVA shadow is off."""
    vbs: bool | None = None
    """`vbs` and `hvci` say whether each runs, which is more than being enabled."""
    hvci: bool | None = None
    defender: bool | None = None
    """It says whether Defender's real-time protection is on."""
    tamper_protection: bool | None = None
    power_plan: str = ""
    """It is a GUID in lower case."""
    hotfixes: list[str] = []
    hotfixes_known: bool = True
    microcode_bytes: str = ""
    """This is the registry's `Update Revision`, in hexadecimal."""
    firmware_microcode: str = ""
    """The BIOS loaded this revision, such as `0xc8`, before any of Windows' own."""
    simulator: str = ""
    """It names Wine or the virtual machine, and is empty on bare metal."""
    registry: dict[str, str] = {}
    """It holds the values that configs set, as they were read back, by `KEY\\NAME`."""

    @property
    def build_numbers(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self.build.split(".") if part.isdecimal())

    @property
    def platform(self) -> tuple[object, ...]:
        return self.build, self.is_server, self.vbs, self.hvci, sorted(self.hotfixes)


class ObservedState(BaseModel):
    boot_id: str = ""
    cmdline: str = ""
    kernel: str = ""
    kernel_build: str = ""
    """It is as `uname -v` prints it."""
    kernel_build_id: str = ""
    cpu: Cpu = Cpu()
    flags: list[str] = []
    bugs: list[str] = []
    microcode: list[str] = []
    """It holds the distinct revisions over all CPUs, such as `0xf0`."""
    bios: str = ""
    bios_date: str = ""
    bios_release: str = ""
    bios_attributes: dict[str, str] = {}
    """It holds the attributes that any config of the sweep names, and those that a flash left changed."""
    smt_control: str = ""
    smt_active: bool | None = None
    online_cpus: str = ""
    governor: str = ""
    """It lists the distinct governors over all CPUs."""
    turbo: bool | None = None
    load_percent: int | None = None
    """This is the load on one CPU just before the workloads, or None if the boot did not wait for quiet."""
    tainted: str = ""
    vulnerabilities: dict[str, str] = {}
    """It holds each file of /sys/devices/system/cpu/vulnerabilities, by name."""
    kernel_config: dict[str, str] | None = None
    """It holds the mitigation symbols of /boot/config-*, with `n` for unset. Without that file it is None."""
    kernel_log: list[str] = []
    """It holds the kernel's messages about mitigations, microcode and its command line."""
    windows: WindowsState | None = None
    settings: dict[str, str] = {}
    """It holds what the axes read back, by label, of all that any config of the sweep sets."""
    vm: "ObservedState | None" = None
    """This is what a VM reported that a workload of this boot ran in."""

    @property
    def bios_build(self) -> BiosBuild:
        return BiosBuild(self.bios, self.bios_date, self.bios_release)

    @property
    def platform(self) -> tuple[object, ...]:
        """Returns all that decides what the kernel makes of a command line, or on Windows of an override."""
        common = self.kernel, self.kernel_build, sorted(self.microcode), self.bios_build, self.bios_attributes
        return (*common, *self.windows.platform) if self.windows else common

    def secrets(self, asked: str = "") -> Secrets:
        """`asked` has the arguments that the experiment set."""
        return secrets_of(self.cmdline, _built_in(self.kernel_config), asked=asked)

    def without_secrets(self, asked: str = "") -> Self:
        """Returns the form that may be stored and shown."""
        if not (secrets := self.secrets(asked)).exist:
            return self
        built_in = _built_in(self.kernel_config)
        hidden: dict[str, object] = {"cmdline": hide_values(self.cmdline, asked)}
        if (shown := hide_values(built_in)) != built_in:
            hidden["kernel_config"] = {**(self.kernel_config or {}), "CONFIG_CMDLINE": f'"{shown}"'}
        if self.kernel_log:
            hidden["kernel_log"] = secrets.blank_log("\n".join(self.kernel_log)).split("\n")
        return self.model_copy(update=hidden)

    @property
    def is_busy(self) -> bool:
        return (self.load_percent or 0) > QUIET_PERCENT

    @property
    def simulated(self) -> bool:
        return bool(self.windows.simulator) if self.windows else "hypervisor" in self.flags


def _built_in(kernel_config: dict[str, str] | None) -> str:
    quoted = (kernel_config or {}).get("CONFIG_CMDLINE", "")
    return quoted.removeprefix('"').removesuffix('"').replace('\\"', '"')
