"""Real builds of Debian's kernel source, with a config that is just enough to boot a guest."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.guests import Sweeps, assert_home, boot_files, finish, guest_up, on
from support.repositories import Repository

from bootmatrix.util.cache import cache_folder

BUILT_IN = """
64BIT PRINTK MULTIUSER BINFMT_ELF BINFMT_SCRIPT TTY UNIX98_PTYS SERIAL_8250 SERIAL_8250_CONSOLE PROC_FS
PROC_SYSCTL SYSFS TMPFS SHMEM DEVTMPFS DEVTMPFS_MOUNT FUTEX EPOLL SIGNALFD TIMERFD EVENTFD FHANDLE
INOTIFY_USER CGROUPS POSIX_TIMERS FILE_LOCKING ADVISE_SYSCALLS BLOCK EXT4_FS PCI PCI_MSI X86_LOCAL_APIC ACPI
BLK_DEV_NVME NET UNIX INET NETDEVICES NET_CORE VIRTIO_MENU VIRTIO_PCI HW_RANDOM HW_RANDOM_VIRTIO
BLK_DEV_INITRD MODULES SECCOMP DMI CPU_MITIGATIONS KERNEL_GZIP
"""
LEFT_OUT = "IPV6 VT INPUT ETHERNET WIRELESS WLAN ETHTOOL_NETLINK INET_DIAG PTP_1588_CLOCK KERNEL_XZ"
SYSTEM_CALL = "\tnr = syscall_enter_from_user_mode(regs, nr);\n"
SLOW, BROKEN = 11, 8


@pytest.fixture(scope="module")
def linux(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    source = max(Path("/usr/src").glob("linux-source-*.tar.xz"))
    repository = Repository(folder / "linux")
    # No driver of these kinds is built, and they are half of the tree.
    unused = [
        f"--exclude=*/drivers/{kind}/*/*.[ch]"
        for kind in ("gpu/drm", "net/ethernet", "net/wireless", "media")
    ]
    subprocess.run(["tar", "-xf", source, "--strip-components=1", *unused], cwd=repository.path, check=True)
    repository.git("config", "core.looseCompression", "0")
    repository.git("add", "--all", "--force")
    repository.commits = [repository.commit("Import Debian's source")]
    entry = repository.path / "arch/x86/entry/common.c"
    for number in range(1, 17):
        text = entry.read_text()
        assert SYSTEM_CALL in text
        changed = {
            SLOW: text.replace(SYSTEM_CALL, SYSTEM_CALL + "\tfor (volatile int i = 0; i < 1000; i++);\n", 1),
            BROKEN: text + "half a thought\n",
            BROKEN + 1: text.removesuffix("half a thought\n"),
        }
        entry.write_text(changed.get(number, f"{text}/* Change {number}. */\n"))
        repository.commits.append(repository.commit(f"Change {number}"))

    wanted = [*(f"CONFIG_{name}=y" for name in BUILT_IN.split()), "CONFIG_VIRTIO_NET=m"]
    wanted += [f"CONFIG_{name}=n" for name in LEFT_OUT.split()]
    (folder / "wanted").write_text("\n".join(wanted))
    small = ["make", "-s", f"O={folder}/config", f"KCONFIG_ALLCONFIG={folder}/wanted", "allnoconfig"]
    subprocess.run(small, cwd=repository.path, check=True)
    # The guest has no tool to build an initramfs, and needs none.
    (folder / "empty").write_bytes(bytes(512))
    repository.kernel = {
        "git": str(repository.path),
        "config": str(folder / "config/.config"),
        "initramfs": str(folder / "empty"),
    }
    yield repository
    shutil.rmtree(repository.path)


@pytest.fixture
def sweeps(tmp_path):
    with guest_up("skylake") as guest, contextlib.closing(Sweeps(guest, tmp_path)) as opened:
        files_before, modules_before = boot_files(guest), on(guest, "ls /lib/modules")
        yield opened
        assert_home(guest, files_before)
        assert on(guest, "ls /lib/modules") == modules_before


def test_the_slow_commit_is_found_past_one_that_does_not_compile(linux, sweeps):
    sweeps.write({"small": {"kernel": linux.kernel, "cmdline": "pti=off"}}, ["syscall"])
    ends = ("--git", linux.path, "--good", linux.commits[0], "--bad", "main")
    running = sweeps.start("bisect", sweeps.file, "--limit", "skylake", *ends)
    finished = finish(running, patience=7200)
    assert finished.returncode == 0
    [folder] = sweeps.results.glob("*/*")
    answer = json.loads((folder / "answer.json").read_text())
    assert (answer["verdict"], answer["culprit"]) == ("found", linux.commits[SLOW])
    assert answer["high"] < 0.8
    assert f"{linux.commits[BROKEN][:12]} (searching) could not be tested" in finished.stdout
    boots = sweeps.boots()
    assert {boot.outcome for boot in boots} == {"ok"}
    assert len({boot.observed.kernel_build_id for boot in boots}) == len({boot.config for boot in boots})
    assert linux.git("status", "--porcelain") == ""


def test_a_kernel_is_built_the_same_again_and_kconfig_has_the_last_word(linux, sweeps):
    def image_of_a_sweep():
        assert finish(sweeps.start_run(), patience=7200).returncode == 0
        image = max(
            cache_folder().glob("kernels/built/*/vmlinuz"), key=lambda file: file.parent.stat().st_mtime
        )
        data = image.read_bytes()
        shutil.rmtree(image.parent)
        return data

    sweeps.write({"small": {"kernel": linux.kernel}})
    assert image_of_a_sweep() == image_of_a_sweep()

    options = {"BTRFS_FS_POSIX_ACL": "y", "CRC16": "n", "MITIGATION_RETHUNKS": "n"}
    sweeps.write({"small": {"kernel": linux.kernel | {"options": options}}})
    said = " ".join(sweeps.run().stdout.split())
    assert "Kconfig made it CONFIG_BTRFS_FS_POSIX_ACL=n" in said
    assert "Kconfig made it CONFIG_CRC16=y" in said
    assert "has no option CONFIG_MITIGATION_RETHUNKS" in said
