"""A UEFI guest with the menu of an earlier install on its EFI partition."""

import contextlib

from support.guests import Sweeps, assert_home, boot_files, guest_up, on

# A copy of the real menu lists the running kernel too, so its text does not give it away.
PLANT = """
mkdir -p /boot/efi
mount /dev/nvme0n1p3 /boot/efi
mkdir /boot/efi/EFI/centos
cp /boot/grub/grub.cfg /boot/efi/EFI/centos/
grub-editenv /boot/efi/EFI/centos/grubenv create
echo 'mount /dev/nvme0n1p3 /boot/efi' >>/usr/lib/guest/start.sh
sync
"""


def test_the_sweep_drives_the_menu_that_grub_reads(tmp_path):
    with guest_up("haswell", fresh=True) as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        on(guest, PLANT)
        files_before = boot_files(guest)
        sweeps.write({"off": "mitigations=off"})
        assert sweeps.run().returncode == 0
        assert sweeps.boots()[0].observed.vulnerabilities["meltdown"] == "Vulnerable"
        assert_home(guest, files_before)
