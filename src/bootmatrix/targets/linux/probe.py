"""Reads a Linux host's state: the script, and the parsing of what it prints."""

import re

from bootmatrix.host.shell import Sections, read_fields
from bootmatrix.mitigations.linux.proof import KERNEL_CONFIG_PATTERN, KERNEL_LOG_PATTERN
from bootmatrix.mitigations.observed import Cpu, ObservedState
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.errors import BootmatrixError

_CPU = "sys/devices/system/cpu/"
_TIME_STAMP = re.compile(r"^\[\s*\d+\.\d+\](\s*\[\s*[TC]\d+\])? ?")
_MOST_LOG_LINES = 200
_BOOT_FILES = (
    "proc/sys/kernel/random/boot_id proc/cmdline proc/sys/kernel/osrelease proc/sys/kernel/tainted "
    "proc/sys/kernel/version sys/class/dmi/id/bios_version sys/class/dmi/id/bios_date "
    "sys/class/dmi/id/bios_release"
)


def probe_script() -> str:
    return script("live_state", more_files=_BOOT_FILES) + script(
        "probe", log_pattern=KERNEL_LOG_PATTERN, config_pattern=KERNEL_CONFIG_PATTERN
    )


def read_state(sections: Sections) -> ObservedState:
    if "end" not in sections or not sections["files"]:
        raise BootmatrixError("the host did not report its state. Only Linux hosts are supported.")
    return read_partial_state(sections)


def read_partial_state(sections: Sections) -> ObservedState:
    """Whatever the host did not print is left empty."""
    files, cpuinfo = read_fields(sections["files"]), sections["cpuinfo"].split("\n")
    first_cpu = read_fields("\n".join(reversed(cpuinfo)))
    governors = {text for name, text in files.items() if name.endswith("/scaling_governor")}
    log = [_TIME_STAMP.sub("", line) for line in sections["kernel_log"].splitlines()]
    return ObservedState(
        boot_id=files["proc/sys/kernel/random/boot_id"],
        cmdline=files["proc/cmdline"],
        kernel=files["proc/sys/kernel/osrelease"],
        kernel_build=files["proc/sys/kernel/version"],
        kernel_build_id=build_id_in(bytes.fromhex(sections["kernel_notes"])),
        cpu=_cpu(first_cpu),
        flags=first_cpu["flags"].split(),
        bugs=first_cpu["bugs"].split(),
        microcode=sorted({read_fields(line)["microcode"] for line in cpuinfo} - {""}),
        bios=files["sys/class/dmi/id/bios_version"],
        bios_date=files["sys/class/dmi/id/bios_date"],
        bios_release=files["sys/class/dmi/id/bios_release"],
        smt_control=files[f"{_CPU}smt/control"],
        smt_active=_switch(files[f"{_CPU}smt/active"]),
        online_cpus=files[f"{_CPU}online"],
        governor=", ".join(sorted(governors)),
        turbo=_turbo(files),
        tainted=files["proc/sys/kernel/tainted"],
        vulnerabilities=files.under(f"{_CPU}vulnerabilities/"),
        kernel_config=_kernel_config(sections["kernel_config"]) if "kernel_config" in sections else None,
        kernel_log=list(dict.fromkeys(log))[:_MOST_LOG_LINES],
    )


def build_id_in(notes: bytes) -> str:
    """Takes a kernel's ELF notes, in which the build ID is a SHA-1 with the owner GNU and the type 3."""
    found = re.search(rb"\x04\0{3}\x14\0{3}\x03\0{3}GNU\0(.{20})", notes, re.DOTALL)
    return found[1].hex() if found else ""


def _cpu(fields: Sections) -> Cpu:
    family, model, stepping = (
        int(fields[name]) if fields[name].isdecimal() else None
        for name in ("cpu family", "model", "stepping")
    )
    return Cpu(
        vendor=fields["vendor_id"], name=fields["model name"], family=family, model=model, stepping=stepping
    )


def _switch(text: str) -> bool | None:
    return {"0": False, "1": True}.get(text)


def _turbo(files: Sections) -> bool | None:
    no_turbo = _switch(files[f"{_CPU}intel_pstate/no_turbo"])
    return _switch(files[f"{_CPU}cpufreq/boost"]) if no_turbo is None else not no_turbo


def _kernel_config(text: str) -> dict[str, str]:
    unset = dict.fromkeys(re.findall(r"^# (CONFIG_\w+) is not set$", text, re.MULTILINE), "n")
    return unset | dict(re.findall(r"^(CONFIG_\w+)=(.*)$", text, re.MULTILINE))
