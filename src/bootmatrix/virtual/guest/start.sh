#!/bin/sh
# Runs at each boot of a guest, in place of udev and a network manager.
set -eu
if [ ! -e /etc/ssh/authorized_keys ]; then
    # The controller wrote this guest's name and keys into the second partition.
    tar -xmf /dev/nvme0n1p2 -C /
    cat /etc/hostname >/proc/sys/kernel/hostname
    sync
fi
modprobe virtio_net
modprobe --quiet i6300esb || true
ip -batch - <<END
link set eth0 up
address add 10.0.2.15/24 dev eth0
END
# On the private link, the address ends as the card's own does.
if { read -r card </sys/class/net/eth1/address; } 2>/dev/null; then
    printf '%s\n' 'link set eth1 up' "address add 10.0.3.${card##*:0}/24 dev eth1" | ip -batch -
fi
