"""What Windows says about speculation control, however it was asked."""

from dataclasses import dataclass
from enum import Enum, auto


class Verdict(Enum):
    """The kernel sums up each vulnerability from 2022 on in one of these."""

    UNSUPPORTED = auto()
    DISABLED = auto()
    IMMUNE = auto()
    MITIGATED = auto()
    LOCKED = auto()
    """Mitigated, and the firmware allows no change."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class SpeculationFacts:
    """None stands for what was not said. `supported` is about Windows, and `hardware` about the microcode."""

    bti_hardware: bool | None = None
    bti_supported: bool | None = None
    bti_enabled: bool | None = None
    bti_off_by_policy: bool | None = None
    bti_off_by_hardware: bool | None = None
    retpoline: bool | None = None
    import_optimization: bool | None = None

    bhb_enabled: bool | None = None
    bhb_off_by_policy: bool | None = None
    bhb_off_by_hardware: bool | None = None

    rdcl_vulnerable: bool | None = None
    kva_shadow_required: bool | None = None
    """Since June 2022 also true of some CPUs that are immune to Meltdown."""
    kva_shadow_supported: bool | None = None
    kva_shadow_enabled: bool | None = None
    kva_shadow_pcid: bool | None = None

    ssb_vulnerable: bool | None = None
    ssbd_hardware: bool | None = None
    ssbd_supported: bool | None = None
    ssbd_system_wide: bool | None = None

    l1tf_vulnerable: bool | None = None
    l1tf_supported: bool | None = None
    l1tf_enabled: bool | None = None

    mds_vulnerable: bool | None = None
    mds_supported: bool | None = None
    mds_enabled: bool | None = None

    sbdr_vulnerable: bool | None = None
    fbsdp_vulnerable: bool | None = None
    psdp_vulnerable: bool | None = None
    fb_clear_supported: bool | None = None
    fb_clear_enabled: bool | None = None

    branch_confusion_reported: bool | None = None
    branch_confusion: Verdict | None = None
    gds_reported: bool | None = None
    gds: Verdict | None = None
    srso_reported: bool | None = None
    srso: Verdict | None = None
    rfds_reported: bool | None = None
    rfds: Verdict | None = None
