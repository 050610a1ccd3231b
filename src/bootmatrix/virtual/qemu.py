"""QEMU's command line, and the choice between KVM and emulation."""

import os
import re
import subprocess
from pathlib import Path

from bootmatrix.virtual.guests import Guest
from bootmatrix.virtual.tools import UEFI_FIRMWARE

EMULATION = "tcg,thread=multi"
KVM = "kvm"
_PROBE_SECONDS = 30


def machine_command(accelerator: str, cpu: str) -> list[str]:
    # A reboot ends QEMU, because a warm reboot under emulation can stall for minutes.
    return [
        *("qemu-system-x86_64", "-machine", "q35", "-accel", accelerator, "-cpu", f"{cpu},check=off"),
        *("-m", "768", "-nodefaults", "-display", "none", "-no-reboot", "-device", "virtio-rng-pci"),
    ]


def disk_and_console_options(disk: Path, console_log: Path) -> list[str]:
    # NVMe is built into the guest's kernel, so it boots without loading a module.
    return [
        *("-drive", f"if=none,id=disk,format=qcow2,cache=unsafe,file={_escaped(disk)}"),
        *("-device", "nvme,serial=bootmatrix,drive=disk,bootindex=1"),
        *("-chardev", f"file,id=console,append=on,path={_escaped(console_log)}"),
        *("-serial", "chardev:console"),
    ]


def guest_command(guest: Guest, accelerator: str, port: int) -> list[str]:
    return [
        *machine_command(accelerator, guest.cpu),
        *disk_and_console_options(guest.disk, guest.console_log),
        *("-name", guest.ssh_alias, "-smp", f"{guest.threads},threads={guest.threads}"),
        *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22"),
        *("-device", "virtio-net-pci,netdev=net,romfile="),
        *("-device", "i6300esb"),
        *(_uefi_options(guest) if guest.uefi else ()),
    ]


def _uefi_options(guest: Guest) -> list[str]:
    return [
        *("-drive", f"if=pflash,format=raw,readonly=on,file={UEFI_FIRMWARE}"),
        *("-drive", f"if=pflash,format=raw,file={_escaped(guest.uefi_variables)}"),
    ]


def choose_accelerator(kernel: Path, cpu: str) -> str:
    """KVM can be present and still stop every guest dead, so it has to boot a kernel first."""
    offered = os.access("/dev/kvm", os.R_OK | os.W_OK) and re.search(
        r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(encoding="utf-8")
    )
    wanted = not os.environ.get("BOOTMATRIX_NO_KVM")
    return KVM if wanted and offered and boots_kernel(KVM, kernel, cpu, _PROBE_SECONDS) else EMULATION


def boots_kernel(accelerator: str, kernel: Path, cpu: str, time_limit: float) -> bool:
    """Whether the kernel gets as far as looking for a root file system."""
    arguments = "console=ttyS0 panic=-1 quiet cryptomgr.notests no_timer_check"
    command = [*machine_command(accelerator, cpu), "-serial", "stdio", "-kernel", str(kernel)]
    try:
        finished = subprocess.run(
            [*command, "-append", arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=time_limit,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root fs" in finished.stdout


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")
