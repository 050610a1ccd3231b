# Begins a subshell, in which one of Proxmox's boot partitions is mounted. Arguments: mounts, uuid.
mkdir -p "$root$mounts/$uuid" || fail "cannot write in /run"
trap 'umount "$root$mounts/$uuid"; rmdir "$root$mounts/$uuid" "$root$mounts" 2>/dev/null' EXIT
mount -t vfat "$root/dev/disk/by-uuid/$uuid" "$root$mounts/$uuid" || fail "cannot mount the boot partition $uuid"
export SYSTEMD_ESP_PATH="$root$mounts/$uuid"
