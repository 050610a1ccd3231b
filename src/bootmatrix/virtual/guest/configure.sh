#!/bin/sh
# Runs inside the new system. Everything that a throwaway guest can do without is turned off,
# which cuts an emulated boot from over a minute to about 15 seconds.
set -eu

kernel=$(echo /boot/vmlinuz-*)
root='root=PARTUUID=b007b007-0000-4000-8000-000000000001'
# These give up hardening for speed under emulation. no_timer_check avoids a panic on a busy controller.
tuning='console=ttyS0,115200 rw rootwait cryptomgr.notests norandmaps nokaslr lsm=capability audit=0'
tuning="$tuning tsc=reliable no_timer_check"

configure_services() {
    cd /etc/systemd/system
    for unit in getty.target getty-static.service timers.target modprobe@.service ldconfig.service \
        kmod-static-nodes.service sshd-keygen.service proc-sys-fs-binfmt_misc.automount tmp.mount \
        dev-hugepages.mount dev-mqueue.mount sys-fs-fuse-connections.mount sys-kernel-config.mount \
        sys-kernel-debug.mount sys-kernel-tracing.mount systemd-udevd-control.socket \
        systemd-udevd-kernel.socket; do
        ln -sf /dev/null "$unit"
    done
    for service in binfmt firstboot hwdb-update journal-catalog-update journal-flush machine-id-commit \
        modules-load network-generator pstore random-seed remount-fs sysusers tmpfiles-setup-dev \
        tmpfiles-setup-dev-early udev-load-credentials udev-trigger udevd update-done; do
        ln -sf /dev/null "systemd-$service.service"
    done
    mkdir -p ../system-generators
    for generator in /usr/lib/systemd/system-generators/*; do
        ln -sf /dev/null "../system-generators/${generator##*/}"
    done
    cat >guest-start.service <<END
[Unit]
Description=Identity and network of a bootmatrix guest
DefaultDependencies=no
Before=ssh.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh /usr/lib/guest/start.sh

[Install]
WantedBy=multi-user.target
END
    systemctl enable guest-start.service
    systemctl set-default multi-user.target
}

configure_access() {
    rm -f /etc/ssh/ssh_host_*
    cat >/etc/ssh/sshd_config.d/guest.conf <<END
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
UsePAM no
MaxStartups 100
PerSourcePenalties no
END
    # Without PAM, sshd takes the usual "!" for a locked account.
    useradd --create-home --password '*' lab
    echo 'lab ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/lab
    chmod 0440 /etc/sudoers.d/lab
    echo guest >/etc/hostname
    : >/etc/resolv.conf
    echo b007b007b007b007b007b007b007b007 >/etc/machine-id
}

configure_boot() {
    # The kernel can mount its root alone. An empty initramfs keeps the usual initrd line in GRUB's entries.
    cpio --quiet --create --format=newc </dev/null >"/boot/initrd.img-${kernel#*vmlinuz-}"
    cat >/etc/default/grub <<END
GRUB_DEFAULT=0
GRUB_TIMEOUT=0
GRUB_DISTRIBUTOR=Debian
GRUB_TERMINAL=serial
GRUB_SERIAL_COMMAND="serial --unit=0 --speed=115200"
GRUB_CMDLINE_LINUX="$tuning"
GRUB_CMDLINE_LINUX_DEFAULT="quiet"
GRUB_DISABLE_LINUX_UUID=true
GRUB_DISABLE_LINUX_PARTUUID=false
GRUB_DISABLE_OS_PROBER=true
END
    mkdir -p /boot/grub
    cd /boot/grub
    cp -r /usr/lib/grub/i386-pc /usr/lib/grub/x86_64-efi .
    grub-editenv grubenv create
    grub-mkimage -O i386-pc -o i386-pc/core.img -p '(hd0,gpt1)/boot/grub' biosdisk part_gpt ext2
    grub-mkimage -O x86_64-efi -o x86_64-efi/core.efi -p '(,gpt1)/boot/grub' part_gpt ext2
    chmod 0755 /usr/lib/guest/write-menu.sh
    printf 'linux %s\nboot\n' "$kernel $root $tuning quiet panic=-1 init=/usr/lib/guest/write-menu.sh" >grub.cfg
}

configure_services
configure_access
configure_boot
