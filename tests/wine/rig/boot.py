"""What Windows does as it starts: settle updates, read the registry once, and describe the hardware."""

import json
import struct
from datetime import UTC, datetime

from wine.rig.kernel import Kernel
from wine.rig.registry import read_keys, write_keys
from wine.rig.servicing import settle_updates

_CONTROL = r"SYSTEM\CurrentControlSet\Control"
_MEMORY = rf"{_CONTROL}\Session Manager\Memory Management"
_PREFETCH = rf"{_MEMORY}\PrefetchParameters"
_GUARD = rf"{_CONTROL}\DeviceGuard"
_HVCI = rf"{_GUARD}\Scenarios\HypervisorEnforcedCodeIntegrity"
_GUARD_POLICY = r"SOFTWARE\Policies\Microsoft\Windows\DeviceGuard"
_VERSION = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion"
_PLANS = rf"{_CONTROL}\Power\User\PowerSchemes"
_BALANCED = "381b4222-f694-41f0-9685-ff5bb260df2e"


def boot(prefix, firmware, name):
    """`firmware` is the model as it is without any update."""
    prefix.start()
    model = firmware.with_updates(settle_updates(prefix))
    keys = read_keys(prefix, _MEMORY, _PREFETCH, _GUARD, _HVCI, _GUARD_POLICY, _PLANS)

    def dword(key, value_name, default=0):
        kind, data = keys.get(key, {}).get(value_name, (None, None))
        return data if kind == "dword" else default

    vbs = "EnableVirtualizationBasedSecurity"
    runs_vbs = bool(dword(_GUARD_POLICY, vbs, default=dword(_GUARD, vbs)))
    kernel = Kernel(
        model,
        override=dword(_MEMORY, "FeatureSettingsOverride"),
        mask=dword(_MEMORY, "FeatureSettingsOverrideMask"),
        runs_hvci=runs_vbs and bool(dword(_HVCI, "Enabled")),
    )
    lasting = {_PREFETCH: {"BootId": dword(_PREFETCH, "BootId") + 1}, _VERSION: _version_values(model)}
    if _PLANS not in keys:
        lasting[_PLANS] = {"ActivePowerScheme": _BALANCED}
    write_keys(prefix, lasting, _volatile_keys(model, firmware, name))
    _write_answers(prefix.rig / "kernel", kernel.answers)
    (prefix.rig / "cim.json").write_text(json.dumps(_cim_namespaces(kernel, runs_vbs, name)))


def _write_answers(folder, answers):
    for old in list(folder.iterdir()):
        old.unlink()
    for information_class, words in answers.items():
        (folder / str(information_class)).write_bytes(struct.pack(f"<{len(words)}I", *words))


def _product_name(model):
    return "Windows Server (Wine)" if model.server else "Windows 10 Pro (Wine)"


def _version_values(model):
    number, revision = model.version
    return {
        "CurrentBuild": str(number),
        "CurrentBuildNumber": str(number),
        "UBR": revision,
        "InstallationType": "Server" if model.server else "Client",
        "ProductName": _product_name(model),
    }


def _volatile_keys(model, firmware, name):
    cpu = model.processor
    revision_layout = "<I4x" if cpu.is_amd else "<4xI"
    return {
        r"HARDWARE\DESCRIPTION\System\CentralProcessor\0": {
            "Identifier": cpu.identifier,
            "VendorIdentifier": cpu.vendor,
            "ProcessorNameString": cpu.name,
            "Update Revision": struct.pack(revision_layout, model.revision),
            "Previous Update Revision": struct.pack(revision_layout, firmware.revision),
        },
        r"HARDWARE\DESCRIPTION\System\BIOS": {
            "BIOSVendor": "Wine",
            "BIOSVersion": model.bios,
            "BIOSReleaseDate": "02/09/2023",
            "BiosMajorRelease": 5,
            "BiosMinorRelease": 14,
            "SystemManufacturer": "Wine",
            "SystemProductName": "Wine test host",
        },
        rf"{_CONTROL}\ComputerName\ActiveComputerName": {"ComputerName": name},
        # win_reboot takes this key for the logon screen.
        rf"{_VERSION}\Winlogon\AutoLogonChecked": {"Checked": 1},
    }


def _cim_namespaces(kernel, runs_vbs, name):
    model, cpu = kernel.model, kernel.model.processor
    user = rf"{name}\someone" if model.logged_in is True else model.logged_in or None
    services = [2 if kernel.runs_hvci else 0]
    operating_system = {
        "Caption": f"Microsoft {_product_name(model)}",
        "Version": f"10.0.{model.version[0]}",
        "BuildNumber": str(model.version[0]),
        "ProductType": 3 if model.server else 1,
        "LastBootUpTime": datetime.now(UTC).isoformat(),
        "TotalVisibleMemorySize": 16 << 20,
    }
    processor = {
        "Name": cpu.name,
        "Manufacturer": cpu.vendor,
        "Description": cpu.identifier,
        "Architecture": 9,
        "NumberOfCores": cpu.cores,
        "NumberOfLogicalProcessors": kernel.logical_cpus,
    }
    computer = {
        "Name": name,
        "Manufacturer": "Wine",
        "Model": "Wine test host",
        "UserName": user,
        "NumberOfProcessors": 1,
        "NumberOfLogicalProcessors": kernel.logical_cpus,
        "HypervisorPresent": runs_vbs,
        "TotalPhysicalMemory": 16 << 30,
    }
    device_guard = {
        "VirtualizationBasedSecurityStatus": 2 if runs_vbs else 0,
        "SecurityServicesConfigured": services,
        "SecurityServicesRunning": services,
    }
    volume = {"DriveLetter": "C:", "ProtectionStatus": int(model.bitlocker)}
    return {
        r"root\cimv2": {
            "Win32_OperatingSystem": [operating_system],
            "Win32_Processor": [processor],
            "Win32_ComputerSystem": [computer],
            "Win32_BIOS": [{"Manufacturer": "Wine", "SMBIOSBIOSVersion": model.bios}],
        },
        r"root\Microsoft\Windows\DeviceGuard": {"Win32_DeviceGuard": [device_guard]},
        r"root\cimv2\Security\MicrosoftVolumeEncryption": {"Win32_EncryptableVolume": [volume]},
    }
