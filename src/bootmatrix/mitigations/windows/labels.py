"""The fact behind each label that Get-SpeculationControlSettings prints, as a property or in a sentence."""

_SUPPORT = "Windows OS support for"
_BTI = "branch target injection mitigation is"
_RDCL = "rogue data cache load"
_SSB = "speculative store bypass"
_VULNERABLE = "Hardware is vulnerable to"
_MMIO = ("SBDR", "FBSDP", "PSDP")


def _usual_three(name: str, in_prose: str) -> dict[str, tuple[str, ...]]:
    fact, mitigation = name.lower(), f"{_SUPPORT} {in_prose} mitigation is"
    return {
        f"{fact}_vulnerable": (f"{name}HardwareVulnerable", f"{_VULNERABLE} {in_prose}"),
        f"{fact}_supported": (f"{name}WindowsSupportPresent", f"{mitigation} present"),
        f"{fact}_enabled": (f"{name}WindowsSupportEnabled", f"{mitigation} enabled"),
    }


FLAGS: dict[str, tuple[str, ...]] = {
    "bti_hardware": ("BTIHardwarePresent", f"Hardware support for {_BTI} present"),
    "bti_supported": ("BTIWindowsSupportPresent", f"{_SUPPORT} {_BTI} present"),
    "bti_enabled": ("BTIWindowsSupportEnabled", f"{_SUPPORT} {_BTI} enabled"),
    "bti_off_by_policy": ("BTIDisabledBySystemPolicy", f"{_SUPPORT} {_BTI} disabled by system policy"),
    "bti_off_by_hardware": (
        "BTIDisabledByNoHardwareSupport",
        f"{_SUPPORT} {_BTI} disabled by absence of hardware support",
    ),
    "retpoline": ("BTIKernelRetpolineEnabled",),
    "import_optimization": ("BTIKernelImportOptimizationEnabled",),
    "bhb_enabled": ("BhbEnabled",),
    "bhb_off_by_policy": ("BhbDisabledSystemPolicy",),
    "bhb_off_by_hardware": ("BhbDisabledNoHardwareSupport",),
    "rdcl_vulnerable": (f"{_VULNERABLE} {_RDCL}",),
    "kva_shadow_required": ("KVAShadowRequired", "Hardware requires kernel VA shadowing"),
    "kva_shadow_supported": (
        "KVAShadowWindowsSupportPresent",
        f"{_SUPPORT} kernel VA shadow is present",
        f"{_SUPPORT} {_RDCL} mitigation is present",
    ),
    "kva_shadow_enabled": (
        "KVAShadowWindowsSupportEnabled",
        f"{_SUPPORT} kernel VA shadow is enabled",
        f"{_SUPPORT} {_RDCL} mitigation is enabled",
    ),
    "kva_shadow_pcid": (
        "KVAShadowPcidEnabled",
        f"{_SUPPORT} PCID performance optimization is enabled",
        f"{_SUPPORT} PCID optimization is enabled",
    ),
    "ssb_vulnerable": ("SSBDHardwareVulnerable", f"{_VULNERABLE} {_SSB}"),
    "ssbd_hardware": ("SSBDHardwarePresent", f"Hardware support for {_SSB} disable is present"),
    "ssbd_supported": ("SSBDWindowsSupportPresent", f"{_SUPPORT} {_SSB} disable is present"),
    "ssbd_system_wide": (
        "SSBDWindowsSupportEnabledSystemWide",
        f"{_SUPPORT} {_SSB} disable is enabled system-wide",
    ),
    **_usual_three("L1TF", "L1 terminal fault"),
    **_usual_three("MDS", "MDS"),
    "sbdr_vulnerable": ("SBDRSSDPHardwareVulnerable", f"{_VULNERABLE} SBDR"),
    "fbsdp_vulnerable": ("FBSDPHardwareVulnerable", f"{_VULNERABLE} FBSDP"),
    "psdp_vulnerable": ("PSDPHardwareVulnerable", f"{_VULNERABLE} PSDP"),
    "fb_clear_supported": (
        "FBClearWindowsSupportPresent",
        *(f"{_SUPPORT} {name} mitigation is present" for name in _MMIO),
    ),
    "fb_clear_enabled": (
        "FBClearWindowsSupportEnabled",
        *(f"{_SUPPORT} {name} mitigation is enabled" for name in _MMIO),
    ),
    "branch_confusion_reported": ("BranchConfusionReported",),
    "gds_reported": ("GdsReported",),
    "srso_reported": ("SrsoReported",),
    "rfds_reported": ("RfdsReported",),
}

OPPOSITE_FLAGS: dict[str, tuple[str, ...]] = {"rdcl_vulnerable": ("RdclHardwareProtected",)}

VERDICTS: dict[str, tuple[str, ...]] = {
    "branch_confusion": ("BranchConfusionStatus",),
    "gds": ("GdsStatus",),
    "srso": ("SrsoStatus",),
    "rfds": ("RfdsStatus",),
}
