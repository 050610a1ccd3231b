# Adds the one-shot entry. Arguments: folder, grub (the tools' prefix), flag, entry, by_flag.
# grub_disarm.sh runs first.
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
choose() {
    "$grub-editenv" "$root$1" set "$2" || fail "cannot write $1"
    case $("$grub-editenv" "$root$1" list) in
    *"$2"*) ;;
    *) fail "$1 did not keep $2" ;;
    esac
}
if [ -z "$by_flag" ]; then
    choose "$folder/grubenv" next_entry=bootmatrix
elif [ -n "$flag" ]; then
    "$grub-editenv" "$root$flag" create || fail "cannot write $flag"
    choose "$flag" bootmatrix_next=1
fi
sync
