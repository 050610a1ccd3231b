# Adds the one-shot entry. Arguments: folder, name, title, entry, token. systemd_boot_disarm.sh runs first.
abandon() {
    rm -f "$root$folder/$name"
    [ -z "$made" ] || rmdir "$root$folder"
    fail "$1"
}
# A partition with only unified images may lack the folder. A comment tells the other script to remove it.
made=
[ -d "$root$folder" ] || { mkdir -p "$root$folder" && made='made-folder'; }
printf '#%s\ntitle %s\n%s\n' "$made" "$title" "$entry" >"$root$folder/$name" || abandon "cannot write in $folder"
listed=$(bootctl --no-pager list | grep -F "title: $title") || abandon "bootctl does not list the new entry"
case $listed in
*'(default)'*) abandon "the new entry would become the default. Name yours with: bootctl set-default ID" ;;
esac
sync
bootctl set-oneshot "$name" || abandon "bootctl cannot write the EFI variable for a one-shot boot"
# This loader prints nothing, nor does a quiet kernel. The line shows where this boot begins on the console.
[ ! -c "$root/dev/kmsg" ] || echo "<3>$title $token" >"$root/dev/kmsg" || :
