# Adds the one-shot entry. Arguments: folder, grub (the tools' prefix), entry. grub_disarm.sh runs first.
custom=$root$folder/custom.cfg
[ ! -L "$custom" ] || custom=$(readlink -f "$custom")
# The first line notes what grub_disarm.sh needs to put every byte back.
was=
[ -e "$custom" ] || was="$was no-file"
[ -z "$blank_next_entry" ] || was="$was blank-next-entry"
draft=$custom.bootmatrix
abandon() {
    rm -f "$draft"
    fail "$1"
}
if [ -e "$custom" ]; then
    cp -p "$custom" "$draft" || abandon "cannot write in $folder"
fi
{
    printf '### BEGIN bootmatrix%s\n%s\n### END bootmatrix\n' "$was" "$entry" &&
        { [ ! -e "$custom" ] || cat "$custom"; }
} >"$draft" || abandon "cannot write in $folder"
"$grub-script-check" "$draft" || abandon "$folder/custom.cfg would not be valid GRUB script"
mv -f "$draft" "$custom" || abandon "cannot replace $folder/custom.cfg"
"$grub-editenv" "$root$folder/grubenv" set next_entry=bootmatrix || fail "cannot write $folder/grubenv"
case $("$grub-editenv" "$root$folder/grubenv" list) in
*next_entry=bootmatrix*) sync ;;
*) fail "$folder/grubenv did not keep next_entry" ;;
esac
