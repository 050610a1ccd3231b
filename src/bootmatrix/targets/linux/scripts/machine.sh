# What identifies the hardware, for host/machine.py. It changes nothing.
for name in board_name product_name board_serial product_serial product_uuid; do
    section "dmi $name"
    cat "$root/sys/class/dmi/id/$name" 2>/dev/null
done
section smbios
od -An -v -tx1 "$root/sys/firmware/dmi/tables/DMI" 2>/dev/null
section memory_kib
awk '$1 == "MemTotal:" { print $2 }' "$root/proc/meminfo" 2>/dev/null
for disk in "$root"/sys/block/*; do
    # Loop, RAID, mapped and RAM disks have no device.
    [ -e "$disk/device" ] || continue
    section "disk ${disk##*/}"
    path=$(readlink -f "$disk/device")
    echo "path:${path##*/sys/devices}"
    (
        cd "$disk" || exit
        grep -sH . size removable hidden serial device/model device/serial device/type device/transport \
            device/nvme*/transport
    )
    # A SCSI or SATA disk's serial number follows four bytes of header.
    printf 'vpd_serial:'
    tail -c +5 "$disk/device/vpd_pg80" 2>/dev/null | tr -cd ' -~'
done
section end
