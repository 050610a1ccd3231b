# What preflight needs to know. It changes nothing.
section systemd
[ ! -d "$root/run/systemd/system" ] || echo yes
section watchdog
grep -sh . "$root"/sys/class/watchdog/watchdog0/identity
section logins
if [ -z "$root" ]; then
    # Shells on terminals other than those that bootmatrix itself is on, and then desktops.
    ps -ww -eo tty=,user=,comm=,args= 2>/dev/null | awk '
        $1 == "?" { next }
        /bootmatrix-reply/ { ours[$1] = 1 }
        $3 ~ /^(a|ba|c|da|fi|k|tc|z)?sh$/ { user[$1] = $2 }
        END { for (tty in user) if (!(tty in ours)) print user[tty], tty }'
fi
who 2>/dev/null | awk '$2 ~ /^(:|seat|tty)/ { print $1, $2 }'
section crypttab
cat "$root/etc/crypttab" 2>/dev/null
section encrypted
lsblk -rno TYPE,NAME 2>/dev/null | sed -n 's/^crypt //p'
section suse_loader
sed -n 's/^LOADER_TYPE=//p' "$root/etc/sysconfig/bootloader" 2>/dev/null

for name in LoaderInfo LoaderEntrySelected LoaderEntryOneShot LoaderConfigTimeout StubInfo; do
    for variable in "$root/sys/firmware/efi/efivars/$name"-*; do
        [ -e "$variable" ] || continue
        section "efi $name"
        efi_text "$variable"
    done
done

describe_folder() {
    section "free_kib $1"
    df -Pk "$root$1" | awk 'NR == 2 { print $4 }'
    section "writable $1"
    [ ! -w "$root$1" ] || echo yes
}

# The EFI partition comes first: systemd-boot always reads it, while /boot may hold old entries of the same names.
for path in "$root"/boot/efi/loader/entries "$root"/efi/loader/entries "$root"/boot/loader/entries; do
    [ -d "$path" ] || continue
    describe_folder "${path#"$root"}"
    for file in "$path"/*.conf; do
        [ -f "$file" ] || continue
        section "entry ${file#"$root"}"
        cat "$file"
    done
done
section loader_conf
grep -sh . "$root"/boot/loader/loader.conf "$root"/boot/efi/loader/loader.conf "$root"/efi/loader/loader.conf
section bootctl
command -v bootctl

# BootCurrent holds the number of the firmware's entry that started this boot, with its low byte first.
efivars=$root/sys/firmware/efi/efivars
global=8be4df61-93ca-11d2-aa0d-00e098032b8c
if [ -e "$efivars/BootCurrent-$global" ]; then
    number=$(od -An -v -tx1 <"$efivars/BootCurrent-$global" | awk '{ print toupper($6 $5) }')
    section efi_entry
    tr -cd '\040-\176' 2>/dev/null <"$efivars/Boot$number-$global"
fi

# Every folder that GRUB might read is described, and grub_folders.py chooses among them.
grub=grub
! command -v grub2-editenv >/dev/null || grub=grub2
section grub_tools
command -v $grub-editenv >/dev/null && command -v $grub-script-check >/dev/null && echo $grub
section own_grubenv
readlink -f "$root/boot/$grub/grubenv"
set -- "$root/boot/grub2" "$root/boot/grub"
[ ! -d "$root/sys/firmware/efi" ] || set -- "$root"/boot/efi/EFI/* "$root"/efi/EFI/* "$@"
for path in "$@"; do
    folder=${path#"$root"}
    for program in "$path"/[Gg][Rr][Uu][Bb]*.[Ee][Ff][Ii]; do
        [ ! -f "$program" ] || section "grub_program $folder"
    done
    [ -f "$path/grub.cfg" ] || continue
    section "grub_cfg $folder"
    cat "$path/grub.cfg"
    grep -Eq '^[[:space:]]*(menuentry|blscfg)' "$path/grub.cfg" || continue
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
done
# GRUB names the kernel from the top of whichever file system holds it.
image=$(sed -n 's/.*BOOT_IMAGE=\([^ ]*\).*/\1/p' "$root/proc/cmdline")
section kernel_files
for path in "$root" "$root/boot" "$root"/boot/* "$root"/boot/*/* "$root"/boot/*/*/*; do
    [ ! -f "$path/${image##*/}" ] || printf '/%s\n' "${path#"$root"}" | sed 's|^//|/|'
done
section end
