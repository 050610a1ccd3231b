# shellcheck shell=sh disable=SC2154
# The first script in a VM. It finishes the system that vm_init.c has mounted, and leaves the job on QEMU's channel.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root USER=root
! read -r name </etc/hostname || echo "$name" >/proc/sys/kernel/hostname
printf '%s\n' 'link set lo up' 'link set eth0 up' 'address add 10.0.2.15/24 dev eth0' 'route add default via 10.0.2.2' |
    ip -batch - || exit
rm -f /etc/resolv.conf
echo 'nameserver 10.0.2.3' >/etc/resolv.conf
until set -- /dev/vport*p1 && [ -e "$1" ]; do sleep 0.1; done
exec <>"$1" >&0
