#!/bin/sh
# Turns root.tar into disk.qcow2, which boots by BIOS and by UEFI. It mounts nothing and runs under fakeroot.
set -eu
mkdir root
tar -xf root.tar -C root --numeric-owner --exclude='./dev/*'
cp root/boot/vmlinuz-* vmlinuz

truncate --size=4130M disk.raw
sfdisk --quiet disk.raw <<END
label: dos
label-id: 0xb007b007
disk.raw1: start=34MiB, size=4096MiB, type=83, bootable
disk.raw2: start=1MiB, size=1MiB, type=da
disk.raw3: start=2MiB, size=32MiB, type=ef
END
mkfs.ext4 -q -F -d root -E offset=$((34 * 1024 * 1024)) disk.raw 4096M

dd if=root/boot/grub/i386-pc/boot.img of=disk.raw bs=440 count=1 conv=notrunc status=none
dd if=root/boot/grub/i386-pc/core.img of=disk.raw bs=512 seek=1 conv=notrunc status=none

mformat -i disk.raw@@2M -T 65536 -h 64 -s 32 ::
mmd -i disk.raw@@2M ::EFI ::EFI/BOOT
mcopy -i disk.raw@@2M root/boot/grub/x86_64-efi/core.efi ::EFI/BOOT/BOOTX64.EFI

qemu-img convert -O qcow2 disk.raw disk.qcow2
rm -rf root root.tar disk.raw
