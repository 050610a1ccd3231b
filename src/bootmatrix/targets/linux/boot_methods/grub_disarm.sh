# Takes out whatever grub_arm.sh added. Arguments: folder, grub (the tools' prefix), flag (its file, or nothing).
custom=$root$folder/custom.cfg
[ ! -L "$custom" ] || custom=$(readlink -f "$custom")
draft=$custom.bootmatrix
grubenv=$root$folder/grubenv
end_of_line='
'
variables=$end_of_line$("$grub-editenv" "$grubenv" list)$end_of_line
marker=
[ ! -e "$custom" ] || marker=$(grep -a '^### BEGIN bootmatrix' "$custom")
has() { case $variables in *"$end_of_line$1$end_of_line"*) ;; *) return 1 ;; esac }
edit() { "$grub-editenv" "$grubenv" "$@" || fail "cannot write $folder/grubenv"; }

section loader
changed=$marker
if [ -n "$flag" ] && [ -e "$root$flag" ]; then
    "$grub-editenv" "$root$flag" list | sed -n 's/^bootmatrix_next=1$/still-armed/p; s/^bootmatrix_failed=1$/could-not-start/p'
    rm -f "$root$flag" || fail "cannot remove $flag"
    changed=yes
fi
blank_next_entry=
if has next_entry=; then blank_next_entry=yes; fi
if has bootmatrix_failed=1; then
    echo could-not-start
    edit unset bootmatrix_failed
    changed=yes
fi
if has next_entry=bootmatrix; then
    echo still-armed
    changed=yes
fi
if has next_entry=bootmatrix || { [ -n "$marker" ] && has next_entry=; }; then
    case $marker in
    *blank-next-entry*) blank_next_entry=yes && edit set next_entry= ;;
    *) blank_next_entry= && edit unset next_entry ;;
    esac
fi
if [ -n "$marker" ]; then
    grep -aq '^### END bootmatrix' "$custom" ||
        fail "$folder/custom.cfg has lost its line '### END bootmatrix'. Take the entry out by hand."
    if ! { cp -p "$custom" "$draft" && sed '/^### BEGIN bootmatrix/,/^### END bootmatrix/d' "$custom" >"$draft"; }; then
        rm -f "$draft"
        fail "cannot write in $folder"
    fi
    case $marker in
    *no-file*) [ -s "$draft" ] || rm -f "$draft" "$custom" ;;
    esac
    [ ! -e "$draft" ] || mv -f "$draft" "$custom" || fail "cannot replace $folder/custom.cfg"
fi
[ ! -e "$draft" ] || rm -f "$draft"
[ -z "$changed" ] || sync
