# What the host has of one kernel, and what it lacks to unpack modules. Arguments: release, folder.
section modules
[ ! -e "$root/lib/modules/$release" ] || echo yes
section config
[ ! -e "$root/boot/config-$release" ] || echo yes
section checksum
cat "$root/lib/modules/$release/bootmatrix-image" 2>/dev/null
[ ! -f "$root$folder/vmlinuz-$release" ] || sha256sum <"$root$folder/vmlinuz-$release"
section lacking
for program in tar gzip depmod; do
    command -v "$program" >/dev/null || echo "$program"
done
