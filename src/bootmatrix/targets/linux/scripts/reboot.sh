# Argument: old_boot_id. Sent twice, it still reboots once.
read -r boot_id <"$root/proc/sys/kernel/random/boot_id"
[ "$boot_id" = "$old_boot_id" ] || exit 0
# A kexec or a soft reboot would pass over the firmware and the boot loader.
export SYSTEMCTL_SKIP_AUTO_KEXEC=1 SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1
if [ -d /run/systemd/system ]; then
    systemctl --no-block --no-ask-password reboot
else
    reboot
fi
