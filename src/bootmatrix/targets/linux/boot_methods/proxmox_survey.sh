# What proxmox.py needs to know. It uses the other methods' functions, and mounts each partition read-only.
if [ -s "$root/etc/kernel/proxmox-boot-uuids" ]; then
    section proxmox
    cat "$root/etc/kernel/proxmox-boot-uuids"
    # Argument: mounts, the folder in which they are mounted.
    for uuid in $(tr -cd '0-9A-Fa-f\n-' <"$root/etc/kernel/proxmox-boot-uuids"); do
        mkdir -p "$root$mounts/$uuid"
        if mount -t vfat -o ro "$root/dev/disk/by-uuid/$uuid" "$root$mounts/$uuid" 2>/dev/null; then
            section "proxmox_partition $uuid"
            lsblk -no PARTUUID "$root/dev/disk/by-uuid/$uuid"
            # The prefix keeps these files from the other methods, which cannot reach them later.
            {
                section files
                ls "$root$mounts/$uuid"
                describe_entries "$mounts/$uuid"
                describe_grub_folder "$mounts/$uuid/grub"
            } | sed "s/^@@bootmatrix /&on $uuid /"
            umount "$root$mounts/$uuid"
        fi
        rmdir "$root$mounts/$uuid"
    done
    rmdir "$root$mounts" 2>/dev/null
    section end
fi
