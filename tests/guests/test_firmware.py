"""The molecule scenario `firmware`: microcode, BIOS and kernels on real guests."""

import contextlib
import hashlib
import json
import subprocess
from pathlib import Path

import pytest
from support.boards import GuestBoard, bios_images
from support.guests import BIN, Sweeps, assert_home, boot_files, finish, guest_up, on, wait_for
from support.microcode import debian_package, debian_version
from support.redfish import redfish_bmc
from support.redfish_firmware import Firmware

from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.axes.microcode.updates import chosen, early_image
from bootmatrix.results.folder import find_sweeps
from bootmatrix.targets.linux import packages
from bootmatrix.virtual import power
from bootmatrix.virtual.qemu import DEBIAN_KEYRING

SKYLAKE = 0x506E3
READ_DMI = "cat /sys/class/dmi/id/bios_version /sys/class/dmi/id/product_sku"
DMI = [{"script": {"name": "dmi", "line": READ_DMI}}]
AS_IT_WAS = ["1.80", "Turbo=Enabled", "Cores=4", "Fan=Quiet"]
# The guests' kernel can mount its root alone, and packing more modules takes minutes under emulation.
SMALL_INITRAMFS = r"printf 'MODULES=list\nCOMPRESSLEVEL=1\n' >/etc/initramfs-tools/conf.d/small"
KEEP_INITRD = """cat >/etc/systemd/system/keep-initrd.service <<END
[Unit]
ConditionKernelCommandLine=retain_initrd
ConditionPathExists=/run/initramfs
Before=ssh.service
[Service]
Type=oneshot
ExecStart=cp /sys/firmware/initrd /root/loaded
[Install]
WantedBy=multi-user.target
END
systemctl enable keep-initrd.service"""


@pytest.fixture
def guest():
    with guest_up("skylake", fresh=True) as skylake:
        yield skylake


@contextlib.contextmanager
def sweeping(guest, folder):
    """The host must end up home, with its files as they were."""
    files_before = boot_files(guest)
    with contextlib.closing(Sweeps(guest, folder)) as sweeps:
        yield sweeps
    assert_home(guest, files_before)


def power_cycle(guest):
    on(guest, "sync")
    power.reset(guest)
    power.wait_for_ssh(guest)


def by_config(sweeps, host=None):
    return {boot.config: boot for boot in sweeps.boots(host)}


def dmi_in(sweeps, config):
    output = (
        find_sweeps(sweeps.results)[-1].path / by_config(sweeps)[config].workloads["dmi"].output
    ).read_text()
    lines = output.splitlines()
    at = next(number for number, line in enumerate(lines) if line.startswith("Turbo="))
    return [lines[at - 1], *lines[at].split()]


@pytest.fixture
def board(guest, tmp_path):
    board = GuestBoard(tmp_path / "board", guest).create()
    power_cycle(guest)
    assert on(guest, READ_DMI).split() == AS_IT_WAS
    return board


@pytest.fixture
def firmware(board):
    return Firmware(board)


@pytest.fixture
def with_bmc(guest, firmware, tmp_path):
    with redfish_bmc(tmp_path, firmware=firmware) as bmc, sweeping(guest, tmp_path) as sweeps:
        images = bios_images(tmp_path, "1.40", "1.80", "corrupt")
        sweeps.variables = {
            "bootmatrix_power": {"redfish": bmc.settings},
            "bootmatrix_bios": {"allow_flash": True, "images": images},
        }
        yield sweeps
    assert on(guest, READ_DMI).split() == AS_IT_WAS
    assert bmc.requests == []


def test_debians_microcode_reaches_the_kernel_and_only_its_revision_proves_it(guest, tmp_path):
    source = read_source(debian_package("intel-microcode"))
    [update] = chosen(source.updates, "GenuineIntel", SKYLAKE, None)
    on(guest, f"{SMALL_INITRAMFS}; {KEEP_INITRD}; mkinitramfs -o /boot/initrd.img-$(uname -r)")
    microcode = {"package": "intel-microcode", "version": debian_version("intel-microcode")}
    with sweeping(guest, tmp_path) as sweeps:
        sweeps.write({"new": {"microcode": microcode, "cmdline": "retain_initrd"}}, DMI)
        assert sweeps.run().returncode == 1
        [boot] = sweeps.boots()
        assert (boot.outcome, boot.workloads) == ("rejected", {})
        assert f"Microcode {update.revision:#x} was wanted, and the CPUs have 0x1." in boot.cause
        image = early_image([update])
        first = on(guest, f"head -c {len(image)} /root/loaded | sha256sum").split()[0]
        assert first == hashlib.sha256(image).hexdigest()
        on(
            guest,
            f"cmp -i {len(image)}:0 -n $(stat -c %s /boot/initrd.img-*) /root/loaded /boot/initrd.img-*",
        )

        guest.added_options.write_text(f"-cpu\n{guest.cpu},check=off,ucode-rev={update.revision << 32}")
        sweeps.results = tmp_path / "presented"
        assert sweeps.run().returncode == 0
        [boot] = sweeps.boots()
        assert (boot.outcome, boot.observed.microcode) == ("ok", [f"{update.revision:#x}"])
        listed = sweeps.command("microcode", f"intel-microcode={microcode['version']}", "--limit", guest.name)
        assert f"skylake: would get {update.revision:#x} (CPU 06-5e-03" in listed.stdout


def test_redfish_sets_attributes_and_versions_and_reports_what_fails(with_bmc, board):
    sweeps = with_bmc
    configs = {
        "default": {},
        "slow": {"attributes": {"Turbo": "Disabled", "Cores": "2"}},
        "typo": {"attributes": {"Turob": "Disabled"}},
        "old": {"version": "1.40"},
        "broken": {"version": "corrupt"},
    }
    sweeps.write({name: {"bios": bios} for name, bios in configs.items()}, DMI)
    finished = sweeps.run()
    assert finished.returncode == 1
    assert dmi_in(sweeps, "default") == AS_IT_WAS
    assert dmi_in(sweeps, "slow") == ["1.80", "Turbo=Disabled", "Cores=2", "Fan=Quiet"]
    assert dmi_in(sweeps, "old") == ["1.40", *AS_IT_WAS[1:]]
    assert "BIOS 1.80 has no attribute 'Turob'" in by_config(sweeps)["typo"].cause
    assert "The image's signature is not valid" in by_config(sweeps)["broken"].cause
    assert board.flashes == ["1.40", "1.80"]


def test_restore_follows_a_killed_controllers_flash_and_undoes_it(with_bmc, board, firmware):
    sweeps = with_bmc
    sweeps.write(
        {"slow": {"bios": {"attributes": {"Cores": "2"}}}, "old": {"bios": {"version": "1.40"}}}, DMI
    )
    firmware.may_finish.clear()
    process = sweeps.start_run()
    wait_for(lambda: firmware.looks or process.poll() is not None, "the flash")
    sweeps.kill(process)
    assert on(sweeps.guest, READ_DMI).split() == ["1.80", "Turbo=Enabled", "Cores=2", "Fan=Quiet"]
    boot_id, looks = on(sweeps.guest, "cat /proc/sys/kernel/random/boot_id"), firmware.looks
    restoring = sweeps.start("restore", "--limit", sweeps.guest.name)
    wait_for(
        lambda: firmware.looks > looks + 2 or restoring.poll() is not None, "restore to follow the flash"
    )
    assert on(sweeps.guest, "cat /proc/sys/kernel/random/boot_id") == boot_id
    firmware.may_finish.set()
    assert "with its original BIOS, 1.80" in finish(restoring).stdout
    assert board.flashes == ["1.40", "1.80"]


def test_a_change_by_hand_holds_up_one_host_and_not_the_other(guest, board, tmp_path):
    def continued(*arguments):
        return subprocess.run(
            [BIN / "bootmatrix", "continue", *arguments], capture_output=True, text=True
        ).stdout

    with sweeping(guest, tmp_path) as sweeps:
        sweeps.variables = {
            "bootmatrix_bios": {"allow_flash": True, "images": bios_images(tmp_path, "1.40", "1.80")}
        }
        configs = {
            "default": {},
            "old": {"bios": {"version": "1.40"}, "only": "skylake"},
            "late": {"only": "zen"},
        }
        sweeps.write(
            configs, [{"script": {"name": "dmi", "line": f"{READ_DMI} || true"}}], hosts="skylake,zen"
        )
        process = sweeps.start("run", sweeps.file, "--results", sweeps.results)
        for version in ("1.40", "1.80"):
            chore = f"skylake:   1. Flash BIOS {version}"
            wait_for(lambda chore=chore: chore in continued() or process.poll() is not None, chore)
            wait_for(lambda: len(sweeps.boots("zen")) == 2, "the other host to finish")
            assert len(sweeps.boots()) == (1 if version == "1.40" else 2)
            board.flash(version)
            board.stage({"Fan": "Quiet"})
            assert "the sweep checks the change" in continued("skylake")
        finished = finish(process)
    assert finished.returncode == 0
    assert "bootmatrix continue skylake" in finished.stdout
    assert (dmi_in(sweeps, "old")[0], on(guest, READ_DMI).split()) == ("1.40", AS_IT_WAS)


def test_debian_12s_kernel_is_compared_with_debian_13s(guest, tmp_path):
    bookworm = packages.System("debian", "bookworm", "amd64", Path(DEBIAN_KEYRING).read_bytes(), b"")
    fetched = packages.download(bookworm, ["linux-image-cloud-amd64"])
    [package] = [file for file in fetched if file.name.startswith("linux-image-6.1")]
    on(guest, SMALL_INITRAMFS)
    old, stuff = {"kernel": {"file": str(package)}}, {"cmdline": "retbleed=stuff"}
    with sweeping(guest, tmp_path) as sweeps:
        configs = {"new": {"kernel": "6.12"}, "old": old, "old-stuff": old | stuff, "new-stuff": stuff}
        sweeps.write(configs)
        assert sweeps.run().returncode == 1
    boots = by_config(sweeps)
    assert {name: (boot.outcome, boot.observed.kernel.split(".")[1]) for name, boot in boots.items()} == {
        "new": ("ok", "12"),
        "new-stuff": ("ok", "12"),
        "old": ("ok", "1"),
        "old-stuff": ("rejected", "1"),
    }
    assert (
        f"Kernel {boots['old'].observed.kernel} was built without call depth tracking"
        in boots["old-stuff"].cause
    )
    assert on(guest, "ls /lib/modules").split() == [boots["new"].observed.kernel]
    compared = subprocess.run(
        [BIN / "bootmatrix", "compare", sweeps.results, "--format", "json"], capture_output=True
    )
    found = json.loads(compared.stdout)
    assert {each["config"] for each in found["geomeans"]} == {"old", "new-stuff"}
    assert not any("neither asked for" in warning for warning in found["warnings"])
