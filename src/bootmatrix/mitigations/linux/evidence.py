"""One boot as the checks see it: what was asked, what was observed, and the host at home."""

import re
from dataclasses import dataclass
from functools import cached_property

from bootmatrix.mitigations.linux import parameters
from bootmatrix.mitigations.linux.cmdline import split_arguments, split_at_init
from bootmatrix.mitigations.linux.switches import SWITCHES, read_mode
from bootmatrix.mitigations.observed import ObservedState

_COMPLAINT = re.compile(
    r"Ignoring unknown|ignoring option|[Uu]nknown option|Unsupported mitigations|Malformed early option"
    r"|Switching to|not compiled|depends on|Mitigation locked|not support|only supported|not compatible"
    r"|disabling ITS|microcode not applied"
)
_TIMESTAMP = re.compile(r"^\s*(<\d+>)?\[[^]]*\]\s*")


def mitigation_arguments(cmdline: str) -> list[str]:
    own, _ = split_at_init(split_arguments(cmdline))
    return list(filter(parameters.is_mitigation_argument, own))


@dataclass
class Evidence:
    arguments: list[str]
    """These are the config's own arguments."""
    expect: dict[str, str]
    observed: ObservedState
    home: ObservedState | None

    @cached_property
    def asked(self) -> list[str]:
        """Returns the config's mitigation arguments."""
        return list(filter(parameters.is_mitigation_argument, split_at_init(self.arguments)[0]))

    def given(self, name: str) -> list[str]:
        """Returns the config's arguments that set a parameter, short forms such as `nopti` included."""
        return [argument for argument in self.asked if parameters.setting(argument)[0] == name]

    def words(self, name: str) -> set[str]:
        """Returns all comma-separated words of a parameter's values."""
        return {word for argument in self.given(name) for word in parameters.setting(argument)[1].split(",")}

    def value(self, name: str) -> str | None:
        """Returns the config's value for a parameter, or None where it leaves the choice to the kernel."""
        values = [parameters.setting(argument)[1] for argument in self.given(name)]
        if name == "retbleed":
            values = [word for word in parameters.RETBLEED_MODES if word in self.words(name)]
        elif len(set(values)) > 1:
            values = [value for value in values if value != "force"]
        return values[-1] if values and values[-1] != "auto" else None

    @cached_property
    def opt_outs(self) -> set[str]:
        """Returns the attack vectors that `mitigations=` gives up."""
        mode, opt_outs = parameters.split_mitigations(self.value("mitigations") or "")
        return set(parameters.VECTOR_OPT_OUTS if mode == "off" else opt_outs)

    @cached_property
    def inherited(self) -> list[str]:
        """Returns mitigation arguments that the kernel got from somewhere other than the config."""
        present = dict.fromkeys([*self.built_in, *mitigation_arguments(self.observed.cmdline)])
        asked = set(map(parameters.setting, self.asked))
        return [argument for argument in present if parameters.setting(argument) not in asked]

    @cached_property
    def built_in(self) -> list[str]:
        # The kernel puts its built-in arguments first, and GRUB starts its own with BOOT_IMAGE=.
        ahead, from_grub, _ = self.observed.cmdline.partition("BOOT_IMAGE=")
        configured = (self.observed.kernel_config or {}).get("CONFIG_CMDLINE", "").strip('"')
        return mitigation_arguments(f"{configured} {ahead if from_grub else ''}")

    @cached_property
    def default(self) -> ObservedState | None:
        """Returns the host at home, if that shows what this kernel does with no mitigation argument."""
        home = self.home
        if home is None or mitigation_arguments(home.cmdline):
            return None
        return home if home.platform == self.observed.platform else None

    def mode(self, parameter: str) -> str:
        return read_mode(SWITCHES[parameter], self.observed)

    def has(self, flag: str) -> bool:
        return flag in self.observed.flags

    def reads(self, file: str) -> str:
        return f"{file} reads {self.observed.vulnerabilities[file].strip()!r}"

    def built_with(self, symbol: str) -> bool | None:
        """Returns None where the kernel's configuration is not at hand, or has no such symbol."""
        config = self.observed.kernel_config or {}
        # Linux 6.9 renamed most of them.
        names = (f"CONFIG_{prefix}{symbol}" for prefix in ("MITIGATION_", "CPU_", ""))
        values = [config[name] for name in names if name in config]
        return "y" in values if values else None

    def complaints(self, tag: str) -> list[str]:
        """Returns the kernel's messages that hold `tag` and say why an argument was not obeyed."""
        lines = (_TIMESTAMP.sub("", line).strip() for line in self.observed.kernel_log)
        return [line for line in lines if tag and tag in line.lower() and _COMPLAINT.search(line)]
