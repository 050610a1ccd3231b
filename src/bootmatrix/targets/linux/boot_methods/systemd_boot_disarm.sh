# Takes out whatever systemd_boot_arm.sh added. Arguments: folder, name.
section loader
for variable in "$root"/sys/firmware/efi/efivars/LoaderEntryOneShot-*; do
    if [ -e "$variable" ] && [ "$(efi_text "$variable")" = "$name" ]; then
        echo still-armed
        bootctl set-oneshot '' || fail "bootctl cannot clear the one-shot boot"
    fi
done
if [ -e "$root$folder/$name" ]; then
    read -r made <"$root$folder/$name"
    rm -f "$root$folder/$name" || fail "cannot remove $folder/$name"
    [ "$made" != '#made-folder' ] || rmdir "$root$folder" 2>/dev/null
    sync
fi
