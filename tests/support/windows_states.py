"""Windows states, parsed from what the probe would print. The flag words come from the model kernel."""

from wine.rig.kernel import Kernel
from wine.rig.model import Model

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.windows.recipes import registry_for
from bootmatrix.mitigations.windows.settings import POWER_PLANS, WindowsSettings
from bootmatrix.targets.windows.probe import read_windows_state

UNKNOWN_CLASS = "c0000003 00000000 00000000 00000000"


def answer(*words, filled=None):
    return " ".join(f"{word:08x}" for word in (0, 4 * len(words) if filled is None else filled, *words))


def probe_output(override=None, mask=None, hvci=False, registry=None, kernel=None, sections=None, **model):
    model = Model(**model)
    cpu, running = model.processor, Kernel(model, override or 0, mask or 0, hvci)
    revision = model.revision.to_bytes(4, "little").hex().upper()
    values = {
        "FeatureSettingsOverride": override,
        "FeatureSettingsOverrideMask": mask,
        "CurrentBuildNumber": model.version[0],
        "UBR": model.version[1],
        "InstallationType": "Server" if model.server else "Client",
        "BIOSVersion": model.bios,
        "SystemManufacturer": "To Be Filled By O.E.M.",
        "VendorIdentifier": cpu.vendor,
        "ProcessorNameString": cpu.name,
        "Identifier": cpu.identifier,
        "Update Revision": revision + "0" * 8 if cpu.is_amd else "0" * 8 + revision,
        "Wine": False,
    }
    answers = dict.fromkeys((201, 196, 159), UNKNOWN_CLASS)
    answers |= {number: answer(*words) for number, words in running.answers.items()}
    printed = {
        "windows_boot": "9b41f02b-adea-b36b-49fb-51f4e2adfab1",
        "windows_kernel": _lines(answers | (kernel or {})),
        "windows_registry": _lines(values | (registry or {})),
        "windows_computer": _lines({"logical": running.logical_cpus, "hypervisor": hvci}),
        "windows_cores": str(cpu.cores),
        "windows_device_guard": _lines({"status": 2 * hvci, "running": 2 * hvci}),
        "windows_defender": _lines({"real time": True, "tamper protection": False}),
        "windows_power_plan": POWER_PLANS["balanced"],
        "windows_hotfixes": "",
        "end": "",
    }
    return Sections(printed | (sections or {}))


def windows_state(**host):
    return read_windows_state(probe_output(**host))


def booted(settings, **host):
    """As the host comes up with the registry that `settings`, a dictionary, asks for."""
    values = registry_for(WindowsSettings(**settings), windows_state(**host))
    state = windows_state(**{"override": values[0].data, "mask": values[1].data} | host)
    state.windows.registry = {value.path: value.text for value in values}
    return state


def _lines(values):
    return "\r\n".join(f"{name}: {value}" for name, value in values.items() if value is not None)
