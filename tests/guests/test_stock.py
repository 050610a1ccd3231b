"""Sweeps of the stock guests, with nothing in `bootmatrix_ignore`."""

import contextlib
import hashlib
import itertools
import json
import statistics
from pathlib import Path

import pytest
from support.guests import Sweeps, assert_home, boot_files, finish, guest_up, on, wait_for
from support.kernels import kernel_image
from support.microcode import debian_package

from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.axes.microcode.updates import chosen, early_image
from bootmatrix.experiment.planner import shuffled_boots
from bootmatrix.targets.linux import packages
from bootmatrix.virtual import power
from bootmatrix.virtual.qemu import DEBIAN_KEYRING

LOADERS = dict.fromkeys(("stock", "lvm", "raid", "btrfs", "secureboot"), "GRUB") | {
    "uki": "systemd-boot (UKI)"
}
BOOT_IS_ON = {"lvm": "lvm", "raid": "raid1", "btrfs": "btrfs"}
SKYLAKE = 0x506E3
CONFIGS = {
    "panics": "init=/bin/false",
    "default": "",
    "nopti": "pti=off",
    "cut": "lab.cut ignore_loglevel",
}


def seed_for(host, configs):
    """In this order, the last failure also brings the host home, which saves a boot."""
    orders = ([boot.config for boot in shuffled_boots(configs, 1, host, seed)] for seed in itertools.count())
    return next(seed for seed, order in enumerate(orders) if [c for c in order if c in CONFIGS] == [*CONFIGS])


def firmware_state(guest):
    """BootCurrent is left out, since shim makes its entry in a new machine's first boot."""
    state = on(guest, "efibootmgr; ls /sys/firmware/efi/efivars | grep -i -e oneshot -e bootnext || :")
    assert "BootOrder" in state
    return [line for line in state.splitlines() if not line.startswith("BootCurrent")]


@pytest.mark.parametrize("name", LOADERS)
def test_a_sweep_measures_survives_a_panic_and_a_reset_and_leaves_nothing(name, tmp_path):
    with guest_up(name, fresh=True) as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        on(guest, "systemctl is-system-running --wait")
        storage = on(guest, "lsblk -sno TYPE,FSTYPE $(findmnt -vno SOURCE -T /boot)").split()
        assert BOOT_IS_ON.get(name, "ext4") in storage
        found = json.loads(sweeps.command("survey", "--limit", name, "--format", "json").stdout)["hosts"][
            name
        ]
        assert (found["problems"], found["loader"]) == ([], LOADERS[name])
        assert (found["secure_boot"], bool(found["lockdown"])) == (guest.secure_boot, guest.secure_boot)
        files_before, firmware_before = boot_files(guest), firmware_state(guest)

        configs = dict(CONFIGS)
        if guest.secure_boot:
            (tmp_path / "unsigned").write_bytes(kernel_image("7.0"))
            configs["unsigned"] = {"kernel": {"file": "unsigned"}}
        sweeps.write(configs, runs=3, baseline="default", seed=seed_for(name, tuple(configs)))
        running = sweeps.start_run()
        wait_for(
            lambda: "Run /init" in sweeps.console().partition("lab.cut")[2] or running.poll() is not None,
            "the boot that is to be cut",
        )
        power.reset(guest)
        assert finish(running).returncode == 1

        boots = {boot.config: boot for boot in sweeps.boots()}
        assert [(boots[config].outcome, boots[config].recovery) for config in CONFIGS] == [
            ("failed", "self_reset"),
            ("ok", ""),
            ("ok", ""),
            ("failed", "self_reset"),
        ]
        assert "Attempted to kill init" in boots["panics"].cause
        assert sweeps.console().count("Attempted to kill init!") == 1
        assert sweeps.console().count("Run /init") == 1
        meltdown = [boots[config].observed.vulnerabilities["meltdown"] for config in ("default", "nopti")]
        assert meltdown == ["Mitigation: PTI", "Vulnerable"]
        slow, fast = (
            statistics.median(next(iter(boots[config].workloads["syscall"].samples.values())))
            for config in ("default", "nopti")
        )
        assert slow > 2 * fast
        if guest.secure_boot:
            assert (boots["unsigned"].outcome, boots["unsigned"].observed) == ("skipped", None)
            assert "is not signed" in boots["unsigned"].cause
        assert_home(guest, files_before)
        assert firmware_state(guest) == firmware_before


def test_a_supplied_kernel_boots_with_early_microcode_and_an_initramfs_that_the_host_builds(tmp_path):
    trixie = packages.System("debian", "trixie", "amd64", Path(DEBIAN_KEYRING).read_bytes(), b"")
    [package] = [f for f in packages.download(trixie, ["linux-image-cloud-amd64"]) if "image-6" in f.name]
    microcode = debian_package("intel-microcode")
    with guest_up("stock", fresh=True) as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        [update] = chosen(read_source(microcode).updates, "GenuineIntel", SKYLAKE, None)
        image = early_image([update])
        # An emulated CPU loads nothing. So it is made to show the revision, and the workload finds the image.
        guest.added_options.write_text(f"-cpu\n{guest.cpu},check=off,ucode-rev={update.revision << 32}")
        first = f"head -c {len(image)} /sys/firmware/initrd | sha256sum"
        line = f"{first} | grep {hashlib.sha256(image).hexdigest()} && test -d /run/initramfs || exit 1"
        files_before, modules_before = boot_files(guest), on(guest, "ls /lib/modules")
        config = {
            "kernel": {"file": str(package)},
            "microcode": {"file": str(microcode)},
            "cmdline": "retain_initrd",
        }
        sweeps.write({"new": config}, [{"script": {"line": line}}])
        assert sweeps.run().returncode == 0
        [boot] = sweeps.boots()
        assert (boot.outcome, boot.observed.microcode) == ("ok", [f"{update.revision:#x}"])
        assert boot.observed.kernel.endswith("-cloud-amd64")
        assert_home(guest, files_before)
        assert on(guest, "ls /lib/modules") == modules_before
