# Adds the one-shot entry. Arguments: folder, name, title, entry. systemd_boot_disarm.sh runs first.
abandon() {
    rm -f "$root$folder/$name"
    fail "$1"
}
printf 'title %s\n%s\n' "$title" "$entry" >"$root$folder/$name" || abandon "cannot write in $folder"
listed=$(bootctl --no-pager list | grep -F "title: $title") || abandon "bootctl does not list the new entry"
case $listed in
*'(default)'*) abandon "the new entry would become the default. Name yours with: bootctl set-default ID" ;;
esac
sync
bootctl set-oneshot "$name" || abandon "bootctl cannot write the EFI variable for a one-shot boot"
