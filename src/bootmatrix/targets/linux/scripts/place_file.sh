# Moves an uploaded file to where a test boot needs it. Arguments: owned (what placed_remove.sh will delete),
# destination, checksum, kib.
folder=$root${destination%/*}
printf '%s\n' "$owned" >>"$state/placed" && mkdir -p "$folder" || fail "cannot create ${destination%/*}"
free=$(df -Pk "$folder" | awk 'NR == 2 { print $4 }')
# The boot loader's own files must still fit.
[ "$free" -gt $((kib + 1024)) ] ||
    fail "${destination%/*} has $free KiB free, and $kib are needed. Remove an old kernel."
mv -f "$state/upload" "$root$destination" && chmod 644 "$root$destination" 2>/dev/null
sync
[ "$(sha256sum <"$root$destination")" = "$checksum  -" ] || fail "the copy in ${destination%/*} is damaged"
