# Unpacks uploaded modules, with no package manager and no hook that could change the boot menu.
# Arguments: release, checksum (of the image that they belong to).
modules=/lib/modules/$release
printf '%s\n' "$modules" >>"$state/placed" && mkdir -p "$root$modules" &&
    tar -xzf "$state/upload" -C "$root$modules" || fail "cannot unpack $modules. Check the disk space."
rm -f "$state/upload"
echo "$checksum" >"$root$modules/bootmatrix-image"
depmod "$release" || fail "depmod failed on $modules"
sync
