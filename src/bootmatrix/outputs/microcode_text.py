"""What a source of microcode holds, as a table and as data, and what a host would get from it."""

import shutil
from typing import Any

from bootmatrix.axes.microcode.sources import Source
from bootmatrix.axes.microcode.updates import CpuMatch, Update, family_model_stepping
from bootmatrix.mitigations.cpu import UNKNOWN_ORDER, VENDOR_NAMES, generation
from bootmatrix.mitigations.observed import Cpu
from bootmatrix.outputs.screen import Column, Row, Screen

_COLUMNS = {
    "signature": Column(right=True),
    "platforms": Column(right=True),
    "revision": Column(right=True),
    "date": Column(),
    "generation": Column(),
    "lowest_bios_revision": Column(right=True),
}
_HEADINGS = {"lowest_bios_revision": "needs BIOS"}


def source_text(source: Source) -> str:
    entries = _entries(source)
    used = [key for key in _COLUMNS if any(entry[key] for entry in entries)]
    rows = [Row("CPU", [_HEADINGS.get(key, key) for key in used])]
    rows += [Row(str(entry["cpu"]), [entry[key] or "" for key in used]) for entry in entries]
    cpus = len({(entry["vendor"], entry["cpu"]) for entry in entries})
    screen = Screen(shutil.get_terminal_size().columns, colour=False)
    screen.paragraph(f"{source.name}: {_counted(len(source.updates), 'update')} for {_counted(cpus, 'CPU')}")
    screen.paragraph(f"sha256 {source.sha256}")
    screen.blank()
    screen.table([_COLUMNS[key] for key in used], rows)
    return str(screen)


def source_data(source: Source) -> dict[str, Any]:
    """Numbers are hexadecimal text, as in /proc/cpuinfo."""
    return {"name": source.name, "sha256": source.sha256, "updates": _entries(source)}


def _entries(source: Source) -> list[dict[str, str | None]]:
    """Returns an entry for each CPU that an update serves."""
    pairs = sorted(
        ((update, target) for update in source.updates for target in update.targets),
        key=lambda pair: (
            pair[0].vendor,
            family_model_stepping(pair[1].signature),
            pair[1],
            pair[0].revision,
        ),
    )
    entries = [_entry(update, target) for update, target in pairs]
    # Intel has shipped one update several times, with each of its CPUs first in turn.
    return list({tuple(entry.values()): entry for entry in entries}.values())


def _entry(update: Update, target: CpuMatch) -> dict[str, str | None]:
    family, model, stepping = family_model_stepping(target.signature)
    known = generation(Cpu(vendor=update.vendor, family=family, model=model, stepping=stepping))
    return {
        "vendor": update.vendor,
        "cpu": f"{family:02x}-{model:02x}-{stepping:02x}",
        "signature": f"{target.signature:#x}",
        "platforms": f"{target.platforms:#04x}" if update.vendor == "GenuineIntel" else None,
        "revision": f"{update.revision:#x}",
        "date": update.date,
        "generation": known.name if known.order < UNKNOWN_ORDER else None,
        "lowest_bios_revision": f"{update.lowest_bios_revision:#x}" if update.lowest_bios_revision else None,
    }


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def offer_text(data: dict[str, Any]) -> str:
    revisions = " or ".join(data["revisions"])
    vendor = VENDOR_NAMES.get(data["vendor"], data["vendor"])
    gets = {
        "other_vendor": f"gets nothing, since its CPU is {vendor}'s",
        "nothing": "gets nothing, since no update is for its CPU",
        "needs_newer_bios": "gets nothing, since its update needs a newer BIOS",
        "below_floor": f"cannot go down to {revisions}",
        "loadable": f"would get {revisions}",
    }[data["verdict"]]
    floor = f"its BIOS loads {data['floor']}" if data["floor"] else "its BIOS's revision is not known yet"
    return f"{gets} (CPU {data['cpu']}, now {' and '.join(data['running']) or 'unknown'}; {floor})"
