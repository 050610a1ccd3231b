#!/bin/sh
# Runs inside the new system, and gives the answers that a person would give Debian's installer.
# Argument: the layout, which is plain, lvm, raid, btrfs or uki.
set -eu
layout=$1

configure_access() {
    useradd --create-home --shell /bin/bash --groups sudo lab
    # Ansible hides a password wherever it appears in the output, so this is no word of ours.
    echo lab:open-sesame | chpasswd
    rm -f /etc/ssh/ssh_host_*
    cat >/etc/ssh/sshd_config.d/guest.conf <<END
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
PerSourcePenalties no
END
    echo guest >/etc/hostname
    : >/etc/resolv.conf
    systemd-machine-id-setup
    printf 'allow-hotplug enp0s16\niface enp0s16 inet static\n  address 10.0.2.15/24\n' \
        >/etc/network/interfaces.d/guest
    # The controller writes each guest's name and keys into a partition of their own.
    cat >/etc/systemd/system/guest-identity.service <<END
[Unit]
Description=Name and SSH keys of a bootmatrix guest
ConditionPathExists=!/etc/ssh/authorized_keys
Before=ssh.service sshd-keygen.service

[Service]
Type=oneshot
ExecStart=/bin/sh -ec 'tar -xmf /dev/nvme0n1p1 -C / --exclude=etc/machine-id; hostname -F /etc/hostname; sync'

[Install]
WantedBy=multi-user.target
END
    systemctl enable guest-identity.service
}

configure_disks() {
    root=UUID=b007b007-0000-4000-8000-000000000002
    type=ext4 options=errors=remount-ro pass=1
    case $layout in
    lvm) root=/dev/mapper/system-root ;;
    btrfs) type=btrfs options=defaults,subvol=@rootfs pass=0 ;;
    raid)
        printf '%s\n' 'MAILADDR root' 'ARRAY /dev/md/0 metadata=1.2 UUID=b007b007:00004000:80000000:00000003' \
            >/etc/mdadm/mdadm.conf
        ;;
    esac
    printf '%s\n' "$root / $type $options 0 $pass" 'UUID=B007-B007 /boot/efi vfat umask=0077 0 1' >/etc/fstab
}

configure_boot() {
    # Without the last two, an emulated boot takes twice as long, and can panic on a busy controller.
    arguments='console=ttyS0,115200 norandmaps no_timer_check'
    release=$(ls /lib/modules)
    # An initramfs made here is made many times faster than under emulation.
    if [ "$layout" = uki ]; then
        echo "root=$root ro $arguments quiet" >/etc/kernel/cmdline
        printf 'layout=uki\ninitrd_generator=dracut\nuki_generator=ukify\n' >/etc/kernel/install.conf
        dracut --quiet --force --no-hostonly "/boot/initrd.img-$release" "$release"
    else
        sed -i -e "s/^GRUB_CMDLINE_LINUX=.*/GRUB_CMDLINE_LINUX=\"$arguments\"/" \
            -e 's/^#GRUB_TERMINAL=console/GRUB_TERMINAL=console/' /etc/default/grub
        update-initramfs -u -k "$release"
    fi
}

configure_access
configure_disks
configure_boot
chmod 0755 /usr/lib/guest/install.sh
