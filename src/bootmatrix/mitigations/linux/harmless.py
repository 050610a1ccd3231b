"""The arguments of a host's own command line that are known to hold no secret."""

import re

from bootmatrix.mitigations.linux.cmdline import parameter_name
from bootmatrix.mitigations.linux.known import PARAMETERS

_SWITCHES = """
    ro rw quiet splash debug single emergency rescue recovery rhgb text rootwait showopts ignore_loglevel
    dis_ucode_ldr nosmp noapic nolapic nox2apic noefi nokaslr kaslr norandmaps nomodeset noresume nosplash
    nosmap nosmep nofsgsbase noxsave noxsaves noxsaveopt nopku nordrand nomce nohlt notsc nowatchdog
    nosoftlockup no_timer_check no_console_suspend no_stf_barrier no5lvl nogbpages nohugeiomap nopat nopv
    nopvspin no_kvmclock no_steal_acc threadirqs irqpoll slab_nomerge slub_nomerge cryptomgr.notests
"""
_SETTINGS = """
    panic rd.shell rd.emergency systemd.watchdog_sec oops panic_on_warn softlockup_panic nmi_watchdog
    console earlyprintk earlycon consoleblank loglevel log_buf_len printk.time vga video vt.handoff splash
    rootfstype rootdelay resume_offset fsck.mode fsck.repair crashkernel net.ifnames biosdevname ipv6.disable
    maxcpus nr_cpus possible_cpus isolcpus nohz nohz_full rcu_nocbs irqaffinity skew_tick preempt psi
    clearcpuid setcpuid idle processor.max_cstate intel_idle.max_cstate intel_pstate amd_pstate cpuidle.off
    cpuidle.governor cpufreq.off cpufreq.default_governor clocksource tsc hpet mce split_lock_detect
    mem numa numa_balancing hugepages hugepagesz default_hugepagesz transparent_hugepage zswap.enabled
    iommu intel_iommu amd_iommu iommu.passthrough iommu.strict swiotlb pci pcie_aspm acpi apic efi reboot
    elevator scsi_mod.use_blk_mq nvme_core.default_ps_max_latency_us nvme_core.io_timeout mem_encrypt
    audit selinux enforcing apparmor security lsm lockdown fips ibt cfi vsyscall debugfs module.sig_enforce
    init_on_alloc init_on_free randomize_kstack_offset page_poison page_alloc.shuffle hardened_usercopy
    slub_debug slab_debug random.trust_cpu kvm_intel.nested kvm_amd.nested kvm_intel.ept kvm_amd.npt
    cgroup_enable cgroup_disable cgroup_no_v1 swapaccount systemd.unified_cgroup_hierarchy systemd.unit
    systemd.show_status systemd.log_level modprobe.blacklist module_blacklist rd.driver.blacklist
    rd.luks.uuid rd.md.uuid plymouth.enable nouveau.modeset i915.modeset nvidia_drm.modeset
"""
_WORD = r"[\w,.:+-]*"
# These also take URLs and iSCSI targets, with a password after a colon. A local path has no colon.
_PATH = r"[\w,.+@/\\()-]*"
_DEVICE = rf"((PART)?(UUID|LABEL)=|ZFS=|/dev/){_PATH}"

_VALUES = {
    **dict.fromkeys([*PARAMETERS, *_SETTINGS.split()], _WORD),
    **dict.fromkeys(["BOOT_IMAGE", "initrd", "init", "rd.lvm.lv"], _PATH),
    **dict.fromkeys(["root", "resume"], _DEVICE),
    "rootflags": r"subvol=[\w@/.-]*",
    "systemd.mask": r"[\w@.-]*",
    "bootmatrix.boot": r"\S*",
}
_BARE = {parameter_name("--"), *_SWITCHES.split(), *_VALUES}


def is_harmless(argument: str) -> bool:
    """The value must have the usual shape too, since a stray quote can pull other arguments into it."""
    name, (_, equals, value) = parameter_name(argument), argument.partition("=")
    if not equals:
        return name in _BARE
    return name in _VALUES and re.fullmatch(_VALUES[name], value) is not None
