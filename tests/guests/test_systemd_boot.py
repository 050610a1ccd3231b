"""A UEFI guest that is changed over to systemd-boot, and then swept."""

import contextlib
import json

from support.guests import Sweeps, assert_home, boot_files, guest_up, on

from bootmatrix.virtual import power

# GRUB's files stay, as they do on many hosts that no longer read them.
CHANGE_OVER = r"""
mkdir /boot/efi
mount /dev/nvme0n1p3 /boot/efi
echo 'mount /dev/nvme0n1p3 /boot/efi' >>/usr/lib/guest/start.sh
bootctl install
cp /boot/vmlinuz-* /boot/efi/vmlinuz
cp /boot/initrd.img-* /boot/efi/initrd
printf 'title Debian\nlinux /vmlinuz\ninitrd /initrd\noptions %s\n' "$(cut -d' ' -f2- /proc/cmdline)" \
    >/boot/efi/loader/entries/debian.conf
sync
"""


def test_sweep_with_a_good_boot_and_a_panic(tmp_path):
    with guest_up("haswell", fresh=True) as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        on(guest, CHANGE_OVER)
        power.reset(guest)
        power.wait_for_ssh(guest)
        surveyed = json.loads(sweeps.command("survey", "--limit", "haswell", "--format", "json").stdout)
        assert surveyed["hosts"]["haswell"]["loader"] == "systemd-boot"
        files_before = boot_files(guest)

        sweeps.write({"off": 'mitigations=off lab.note="a; $b"', "panics": "init=/nonexistent"})
        assert sweeps.run().returncode == 1

        boots = {boot.config: boot for boot in sweeps.boots()}
        assert boots["off"].outcome == "ok"
        assert boots["off"].observed.vulnerabilities["meltdown"] == "Vulnerable"
        assert '"lab.note=a; $b"' in boots["off"].observed.cmdline
        assert (boots["panics"].outcome, boots["panics"].recovery) == ("failed", "self_reset")
        assert "Kernel panic" in boots["panics"].cause
        assert_home(guest, files_before)
        assert "LoaderEntryOneShot" not in on(guest, "ls /sys/firmware/efi/efivars")
