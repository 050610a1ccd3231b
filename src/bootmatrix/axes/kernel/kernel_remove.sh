# Deletes a kernel that was placed for test boots. Arguments: folder, names (below it), release (or nothing).
for name in $names; do
    rm -f "$root$folder/$name"
done
for owned in "/lib/modules/$release" "/boot/config-$release"; do
    ! grep -qsxF "$owned" "$state/placed" || rm -rf "${root:-}$owned"
done
