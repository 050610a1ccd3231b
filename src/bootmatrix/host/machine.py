"""What identifies a machine, by part. Only what no reboot, kernel or BIOS version changes is taken."""

import contextlib
import math
import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from uuid import UUID

from bootmatrix.host.shell import Sections, read_fields
from bootmatrix.mitigations.observed import Cpu

_MIB, _GIB = 1 << 20, 1 << 30
_SECTOR_BYTES = 512
_PLACEHOLDER = re.compile(
    r"(.)\1*|0?123456789.*|.*o\.?e\.?m\..*|default string|not (specified|applicable|available)"
    r"|none|n/a|unknown|.*(serial number|product name)|03000200-0400-0500-0006-000700080009|[0f-]+",
    re.IGNORECASE,
)
"""Firmware says one of these where its maker filled nothing in."""
_MEMORY_DEVICE = 17
_LEAST_MODULE_BYTES = 64 * _MIB
"""Old boards list their BIOS chip among the memory modules."""
_NOT_BUILT_IN = re.compile(r"/(usb\d*|session\d+|rport-[^/]+|nvme-fabrics)/")
"""These mark USB (a BMC's virtual media too), iSCSI, Fibre Channel and NVMe-oF in a device's path."""
_BUILT_IN_BUSES = ("1", "3", "8", "10", "11", "13", "17")
"""In Windows' STORAGE_BUS_TYPE, these are SCSI, ATA, RAID, SAS, SATA, MMC and NVMe."""
_NO_DISK_TYPES = ("5", "SD")
"""These types are an optical drive and a memory card."""
_CHANGED_BY_CONFIGS = ("usable memory", "disks", "disk serial numbers")
"""A test boot can have `mem=`, or a kernel that lacks a disk's driver."""


def read_machine(sections: Sections, cpu: Cpu, *, in_test_boot: bool = False) -> dict[str, str]:
    """Reads what a target's script `machine` prints. A part that is unknown is absent."""
    dmi = Sections({name: _filled_in(text) for name, text in sections.under("dmi ").items()})
    modules = [int(size) for size in sections["memory_modules"].split() if size.isdecimal()]
    modules = [size for size in modules or _modules(sections["smbios"]) if size >= _LEAST_MODULE_BYTES]
    disks = [read_fields(re.sub(r"[^\S\n]+", " ", text)) for text in sections.under("disk ").values()]
    disks = list(filter(_is_built_in, disks))
    serials = [disk["device/serial"] or disk["serial"] or disk["vpd_serial"] for disk in disks]
    parts = {
        "board": dmi["board_name"],
        "model": dmi["product_name"],
        "board serial number": dmi["board_serial"],
        "serial number": dmi["product_serial"],
        "UUID": _uuid(dmi["product_uuid"]),
        "CPU": cpu_text(cpu),
        "memory": _counted(f"{size / _GIB:g} GiB" for size in modules),
        "usable memory": "" if modules else _usable_memory(sections["memory_kib"]),
        "disks": _counted(map(_disk_text, disks)),
        "disk serial numbers": ", ".join(sorted(set(serials))) if all(serials) else "",
    }
    unsure = _CHANGED_BY_CONFIGS if in_test_boot else ()
    return {part: text for part, text in parts.items() if text and part not in unsure}


def cpu_text(cpu: Cpu) -> str:
    name = " ".join(cpu.name.split())
    return name and f"{name} (family {cpu.family}, model {cpu.model}, stepping {cpu.stepping})"


def machine_differences(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Compares only the parts that both readings know."""
    return [f"{part}: was {was}, is {now[part]}" for part, was in then.items() if now.get(part, was) != was]


def _filled_in(text: str) -> str:
    text = " ".join(text.split())
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _uuid(text: str) -> str:
    """Returns one byte order, since the order follows SMBIOS's version, which a BIOS update can raise."""
    try:
        uuid = UUID(text)
    except ValueError:
        return text.lower()
    return str(UUID(bytes=min(uuid.bytes, uuid.bytes_le)))


def _modules(dump: str) -> Iterator[int]:
    """Yields the size of each memory module in an SMBIOS table. One that is cut short gives what it has."""
    with contextlib.suppress(ValueError, IndexError, struct.error):
        table, at = bytes.fromhex(dump), 0
        while at < len(table):
            if table[at] == _MEMORY_DEVICE:
                [size] = struct.unpack_from("<H", table, at + 0x0C)
                if size == 0x7FFF:
                    yield struct.unpack_from("<I", table, at + 0x1C)[0] * _MIB
                elif size != 0xFFFF:
                    yield (size & 0x7FFF) * (1024 if size & 0x8000 else _MIB)
            # A structure's strings follow its fixed part, and end with two zero bytes.
            at = table.index(b"\0\0", at + table[at + 1]) + 2


def _usable_memory(kib: str) -> str:
    """Kernels keep different amounts back, so it is rounded up to 1, 1.5, 2, 3, 4, 6, 8 GiB and so on."""
    if not kib.isdecimal() or not int(kib):
        return ""
    least = 0.98 * int(kib) * 1024 / _GIB
    power = 2.0 ** math.ceil(math.log2(least))
    return f"up to {0.75 * power if least <= 0.75 * power else power:g} GiB"


def _is_built_in(disk: Sections) -> bool:
    return (
        disk["size"].isdecimal()
        and int(disk["size"]) > 0
        and "1" not in (disk["removable"], disk["hidden"])
        and not _NOT_BUILT_IN.search(disk["path"])
        and disk["device/type"] not in _NO_DISK_TYPES
        and all(kind == "pcie" for name, kind in disk.items() if name.endswith("/transport"))
        and ("bus" not in disk or disk["bus"] in _BUILT_IN_BUSES)
    )


def _disk_text(disk: Sections) -> str:
    return f"{disk['device/model'] or 'disk'} of {int(disk['size']) * _SECTOR_BYTES / 1e9:.1f} GB"


def _counted(texts: Iterable[str]) -> str:
    return ", ".join(f"{count} x " * (count > 1) + text for text, count in sorted(Counter(texts).items()))
