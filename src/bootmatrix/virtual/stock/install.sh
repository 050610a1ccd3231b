#!/bin/sh
# Init for the one boot during the image's build. It does what needs a kernel of its own: it lays out the
# disk, copies this system there, and installs the boot loader. The kernel's command line gives $layout.
set -eu
export PATH=/usr/sbin:/usr/bin
disk=/dev/nvme0n1
system=${disk}p3
uuid=b007b007-0000-4000-8000-000000000002

/usr/lib/systemd/systemd-udevd --daemon
# GRUB's scripts name the root by its UUID only if udev has made the link.
udevadm trigger --subsystem-match=block --action=add --settle
mkfs.vfat -F 32 -i B007B007 "${disk}p2"
case $layout in
lvm)
    vgcreate system "$system"
    lvcreate --extents 100%FREE --name root system
    system=/dev/mapper/system-root
    ;;
raid)
    mdadm --create /dev/md0 --run --level=1 --raid-devices=2 --metadata=1.2 --assume-clean --bitmap=internal \
        --homehost=any --uuid=b007b007:00004000:80000000:00000003 "$system" "${disk}p4"
    system=/dev/md0
    ;;
esac
mount -t tmpfs none /mnt
mkdir /mnt/target
if [ "$layout" = btrfs ]; then
    mkfs.btrfs --uuid $uuid "$system"
    mount -t btrfs "$system" /mnt/target
    btrfs subvolume create /mnt/target/@rootfs
    umount /mnt/target
    mount -t btrfs -o subvol=@rootfs "$system" /mnt/target
else
    mkfs.ext4 -q -U $uuid "$system"
    mount -t ext4 "$system" /mnt/target
fi
cp -ax /. /mnt/target
cd /mnt/target
rm -r usr/lib/guest
mkdir -p boot/efi
mount -t vfat "${disk}p2" boot/efi
modprobe efivarfs
mount -t efivarfs none /sys/firmware/efi/efivars
for folder in dev proc sys run; do mount --rbind "/$folder" $folder; done
udevadm trigger --subsystem-match=block --settle

if [ "$layout" = uki ]; then
    release=$(uname -r)
    chroot . bootctl install
    chroot . kernel-install add "$release" "/boot/vmlinuz-$release" "/boot/initrd.img-$release"
else
    # Firmware with Microsoft's keys has variables of its own, and finds shim in the place for removable disks.
    chroot . grub-install --force-extra-removable
    chroot . update-grub
fi

umount boot/efi
mount -o remount,ro /mnt/target
[ "$layout" != raid ] || mdadm --wait-clean /dev/md0 || :
sync
echo 'system installed'
exec reboot -ff
