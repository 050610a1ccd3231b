#!/bin/sh
# Turns root.tar into disk.qcow2, which boots by BIOS and by UEFI. It mounts nothing and runs under fakeroot.
set -eu
mkdir root
tar -xf root.tar -C root --numeric-owner --exclude='./dev/*'
cp root/boot/vmlinuz-* vmlinuz

# In order: the root file system, the guest's identity, the EFI system partition and GRUB's BIOS core.
truncate --size=4163M disk.raw
sfdisk --quiet disk.raw <<END
label: gpt
first-lba: 34
disk.raw1: start=66MiB, size=4096MiB, type=linux, uuid=b007b007-0000-4000-8000-000000000001
disk.raw2: start=1MiB, size=1MiB, type=linux
disk.raw3: start=2MiB, size=64MiB, type=uefi
disk.raw4: start=64, size=1984, type=21686148-6449-6E6F-744E-656564454649
END
mkfs.ext4 -q -F -d root -E offset=$((66 * 1024 * 1024)) disk.raw 4096M

dd if=root/boot/grub/i386-pc/boot.img of=disk.raw bs=440 count=1 conv=notrunc status=none
dd if=root/boot/grub/i386-pc/core.img of=disk.raw bs=512 seek=64 conv=notrunc status=none
# What grub-install would patch: the boot sector points at sector 64, and that one at sector 65.
printf '\100' | dd of=disk.raw bs=1 seek=$((0x5c)) conv=notrunc status=none
printf '\101' | dd of=disk.raw bs=1 seek=$((64 * 512 + 0x1f4)) conv=notrunc status=none

mformat -i disk.raw@@2M -F -T 131072 -h 64 -s 32 ::
mmd -i disk.raw@@2M ::EFI ::EFI/BOOT
mcopy -i disk.raw@@2M root/boot/grub/x86_64-efi/core.efi ::EFI/BOOT/BOOTX64.EFI

qemu-img convert -O qcow2 disk.raw disk.qcow2
rm -rf root root.tar disk.raw
