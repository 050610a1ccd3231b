#!/bin/sh
# Init for the one boot during the image's build.
set -eu
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
update-grub
mount -o remount,ro /
echo 'menu written'
exec reboot -ff
