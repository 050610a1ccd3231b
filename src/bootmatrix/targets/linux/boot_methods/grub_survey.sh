# What grub.py needs to know. It changes nothing.
# BootCurrent holds the number of the firmware's entry that started this boot, with its low byte first.
global=8be4df61-93ca-11d2-aa0d-00e098032b8c
if [ -e "$efivars/BootCurrent-$global" ]; then
    number=$(od -An -v -tx1 <"$efivars/BootCurrent-$global" | awk '{ print toupper($6 $5) }')
    section efi_entry
    tr -cd '\040-\176' 2>/dev/null <"$efivars/Boot$number-$global"
fi

# Every folder that GRUB might read is described, and grub_menu.py chooses among them.
grub=grub
! command -v grub2-editenv >/dev/null || grub=grub2
section grub_tools
command -v $grub-editenv >/dev/null && command -v $grub-script-check >/dev/null && echo $grub
section own_grubenv
readlink -f "$root/boot/$grub/grubenv"
describe_grub_folder() {
    folder=$1 path=$root$1
    for program in "$path"/[Gg][Rr][Uu][Bb]*.[Ee][Ff][Ii]; do
        [ ! -f "$program" ] || section "grub_program $folder"
    done
    [ -f "$path/grub.cfg" ] || return 0
    section "grub_cfg $folder"
    cat "$path/grub.cfg"
    grep -Eq '^[[:space:]]*(menuentry|blscfg)' "$path/grub.cfg" || return 0
    section "menu_file $folder"
    readlink -f "$path/grub.cfg"
    section "fs_uuid $folder"
    $grub-probe --target=fs_uuid "$path/grub.cfg" 2>/dev/null
    describe_folder "$folder"
    section "custom_cfg $folder"
    sed '/^### BEGIN bootmatrix/,/^### END bootmatrix/d' "$path/custom.cfg" 2>/dev/null
    if [ -s "$path/grubenv" ] && variables=$($grub-editenv "$path/grubenv" list 2>/dev/null); then
        section "grubenv $folder"
        printf '%s\n' "$variables"
        section "grubenv_fs $folder"
        $grub-probe --target=fs "$path/grubenv" 2>/dev/null
        section "grubenv_abstraction $folder"
        $grub-probe --target=abstraction "$path/grubenv" 2>/dev/null
    fi
}
set -- "$root/boot/grub2" "$root/boot/grub"
[ ! -d "$root/sys/firmware/efi" ] || set -- "$root"/boot/efi/EFI/* "$root"/efi/EFI/* "$@"
for path in "$@"; do describe_grub_folder "${path#"$root"}"; done
# Where GRUB cannot write its own variables, a flag of ours goes on one of these.
for folder in /boot/efi /efi; do
    [ -d "$root$folder/." ] && [ "$($grub-probe --target=fs "$root$folder/." 2>/dev/null)" = fat ] || continue
    describe_folder $folder
    section "fat $folder"
    $grub-probe --target=fs_uuid "$root$folder/." && $grub-probe --target=abstraction "$root$folder/."
done
# GRUB names the kernel from the top of whichever file system holds it.
image=$(sed -n 's/.*BOOT_IMAGE=\([^ ]*\).*/\1/p' "$root/proc/cmdline")
section kernel_files
for path in "$root" "$root/boot" "$root"/boot/* "$root"/boot/*/* "$root"/boot/*/*/*; do
    [ ! -f "$path/${image##*/}" ] || printf '/%s\n' "${path#"$root"}" | sed 's|^//|/|'
done
