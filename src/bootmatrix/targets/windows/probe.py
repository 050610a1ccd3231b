"""Parses what scripts/probe.ps1 prints."""

import re

from bootmatrix.host.shell import Sections, read_fields
from bootmatrix.mitigations.bios_build import release_of
from bootmatrix.mitigations.observed import Cpu, KernelAnswer, ObservedState, WindowsState
from bootmatrix.mitigations.windows.readings import facts_from
from bootmatrix.mitigations.windows.settings import INTEL, on_or_off
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.util.errors import BootmatrixError

_UNKNOWN = "unknown"
_ANSWER = re.compile(r"[0-9a-f]{8}( [0-9a-f]{8}){2,}")
_SIGNATURE = re.compile(r"Family (\d+) Model (\d+) Stepping (\d+)")
_VIRTUAL_BOARD = re.compile(
    r"\b(QEMU|KVM|Bochs|VMware|VirtualBox|Xen|Parallels|BHYVE|OpenStack|Virtual Machine)", re.IGNORECASE
)
_VBS_RUNS, _HVCI = "2", "2"
# In class 159: EBX of the hypervisor's CPUID leaf 0x40000003, whose lowest bit lets a partition make others.
_PRIVILEGES = 13


def read_windows_state(sections: Sections) -> ObservedState:
    registry, kernel = read_fields(sections["windows_registry"]), read_fields(sections["windows_kernel"])
    if "end" not in sections or not sections["windows_boot"] or not registry["CurrentBuildNumber"]:
        raise BootmatrixError(
            "the host did not report its state. Check that it runs Windows, with PowerShell 5.1 or later."
        )
    cpu = _cpu(registry)
    windows = _windows(sections, registry, kernel, cpu)
    facts = facts_from(windows, cpu)
    windows.pcid = facts.kva_shadow_pcid if facts.kva_shadow_enabled else None
    cores = sum(_number(count) or 0 for count in sections["windows_cores"].split())
    smt_active = windows.logical_cpus > cores if windows.logical_cpus and cores else None
    revision = microcode_revision(windows.microcode_bytes, cpu.vendor)
    return ObservedState(
        boot_id=sections["windows_boot"],
        kernel=f"Windows {windows.build}",
        cpu=cpu,
        microcode=[revision] if revision else [],
        bios=registry["BIOSVersion"],
        bios_date=registry["BIOSReleaseDate"],
        bios_release=release_of(registry["BiosMajorRelease"], registry["BiosMinorRelease"]),
        smt_control=on_or_off(smt_active),
        smt_active=smt_active,
        online_cpus=_as_range(windows.logical_cpus),
        vulnerabilities=status_lines(facts),
        windows=windows,
    )


def read_live_state(sections: Sections) -> WindowsState:
    """Reads only the fields that can change without a restart."""
    defender, plan = read_fields(sections["windows_defender"]), sections["windows_power_plan"].lower()
    return WindowsState(
        defender=_truth(defender["real time"]),
        tamper_protection=_truth(defender["tamper protection"]),
        power_plan="" if plan == _UNKNOWN else plan,
    )


def microcode_revision(data: str, vendor: str) -> str:
    """Reads `Update Revision`, which is a copy of the CPU's register, or on Windows 11 only its number."""
    if not re.fullmatch(r"([0-9a-fA-F]{8}){1,2}", data):
        return ""
    word = data[-8:] if vendor == INTEL else data[:8]
    revision = int.from_bytes(bytes.fromhex(word), "little")
    return f"{revision:#x}" if revision else ""


def _windows(sections: Sections, registry: Sections, kernel: Sections, cpu: Cpu) -> WindowsState:
    computer, live = read_fields(sections["windows_computer"]), read_live_state(sections)
    has_hypervisor = _truth(computer["hypervisor"])
    vbs, hvci = _device_guard(read_fields(sections["windows_device_guard"]), has_hypervisor)
    hotfixes = sections["windows_hotfixes"]
    in_firmware = _number(registry["Firmware Record Version"])
    return WindowsState(
        speculation=_answer(kernel["201"]),
        kva_shadow=_answer(kernel["196"]),
        override=_number(registry["FeatureSettingsOverride"]),
        mask=_number(registry["FeatureSettingsOverrideMask"]),
        disable_tsx=_number(registry["DisableTsx"]),
        build=".".join(filter(None, [registry["CurrentBuildNumber"], registry["UBR"]])),
        is_server=registry["InstallationType"].startswith(("Server", "Nano")),
        logical_cpus=_number(computer["logical"]),
        vbs=vbs,
        hvci=hvci,
        defender=live.defender,
        tamper_protection=live.tamper_protection,
        power_plan=live.power_plan,
        hotfixes=sorted(set(re.findall(r"KB\d+", hotfixes.upper()))),
        hotfixes_known="windows_hotfixes" in sections and hotfixes != _UNKNOWN,
        microcode_bytes=registry["Update Revision"].lower(),
        firmware_microcode=microcode_revision(registry["Previous Update Revision"], cpu.vendor)
        or (f"{in_firmware:#x}" if in_firmware else ""),
        simulator=_simulator(registry, bool(has_hypervisor and not vbs and not _is_root_partition(kernel))),
    )


def _device_guard(guard: Sections, has_hypervisor: bool | None) -> tuple[bool | None, bool | None]:
    if guard["status"].isdecimal():
        vbs = guard["status"] == _VBS_RUNS
        return vbs, vbs and _HVCI in guard["running"].split()
    # Not every edition has the class, but neither can run without a hypervisor.
    return (False, False) if has_hypervisor is False else (None, None)


def _simulator(registry: Sections, has_foreign_hypervisor: bool) -> str:
    """VBS and the Hyper-V role put a hypervisor under Windows on bare metal too."""
    if _truth(registry["Wine"]):
        return "Wine"
    board = f"{registry['SystemManufacturer']} {registry['SystemProductName']}".strip()
    return (board or "a hypervisor") if has_foreign_hypervisor or _VIRTUAL_BOARD.search(board) else ""


def _is_root_partition(kernel: Sections) -> bool:
    answer = _answer(kernel["159"])
    return answer is not None and len(answer.words) > _PRIVILEGES and bool(answer.words[_PRIVILEGES] & 0x1)


def _answer(text: str) -> KernelAnswer | None:
    if not _ANSWER.fullmatch(text):
        return None
    status, filled, *words = (int(word, 16) for word in text.split())
    return KernelAnswer(status=status, words=[] if status else words[: max(1, -(-filled // 4))])


def _cpu(registry: Sections) -> Cpu:
    signature = _SIGNATURE.search(registry["Identifier"])
    family, model, stepping = map(int, signature.groups()) if signature else (None, None, None)
    vendor, name = registry["VendorIdentifier"], registry["ProcessorNameString"]
    return Cpu(vendor=vendor, name=name, family=family, model=model, stepping=stepping)


def _number(text: str) -> int | None:
    """.NET gives a DWORD signed."""
    return int(text) % 2**32 if re.fullmatch(r"-?[0-9]+", text) else None


def _truth(text: str) -> bool | None:
    return {"True": True, "False": False}.get(text)


def _as_range(count: int | None) -> str:
    """Writes a count of CPUs as Linux writes its online ones."""
    return "" if not count else "0" if count == 1 else f"0-{count - 1}"
