#!/bin/sh
# Turns root.tar into source.raw, from which the guest that installs it boots, and makes disk.qcow2 with empty
# partitions. It mounts nothing and runs under fakeroot. Argument: the layout.
set -eu
mkdir root
tar -xf root.tar -C root --numeric-owner --exclude='./dev/*'
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd
mkfs.ext4 -q -F -d root source.raw 3G

# In order: the guest's identity, the EFI system partition, the system, and the mirror's other half.
truncate --size=13G disk.raw
type=linux
case $1 in lvm | raid) type=$1 ;; esac
{
    printf '%s\n' 'label: gpt' 'start=1MiB, size=1MiB' 'size=976MiB, type=uefi' "size=6GiB, type=$type"
    [ "$1" != raid ] || echo 'size=6GiB, type=raid'
} | sfdisk --quiet disk.raw
qemu-img convert -O qcow2 disk.raw disk.qcow2
rm -rf root root.tar disk.raw
