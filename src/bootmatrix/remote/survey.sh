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

for path in "$root"/boot/loader/entries "$root"/boot/efi/loader/entries "$root"/efi/loader/entries; do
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

# RHEL 7 and 8 keep the real menu on the EFI partition. Elsewhere only a stub is there.
set -- "$root/boot/grub2" "$root/boot/grub"
[ ! -d "$root/sys/firmware/efi" ] || set -- "$root"/boot/efi/EFI/* "$@"
for path in "$@"; do
    grep -Eqs '^[[:space:]]*(menuentry|blscfg)' "$path/grub.cfg" || continue
    grub=grub
    ! command -v grub2-editenv >/dev/null || grub=grub2
    describe_folder "${path#"$root"}"
    section grub_folder
    printf '%s\n' "${path#"$root"}"
    section grub_tools
    command -v $grub-editenv >/dev/null && command -v $grub-script-check >/dev/null && echo $grub
    section grub_cfg
    cat "$path/grub.cfg"
    section custom_cfg
    sed '/^### BEGIN bootmatrix/,/^### END bootmatrix/d' "$path/custom.cfg" 2>/dev/null
    if [ -s "$path/grubenv" ] && variables=$($grub-editenv "$path/grubenv" list 2>/dev/null); then
        section grubenv
        printf '%s\n' "$variables"
        section grubenv_fs
        $grub-probe --target=fs "$path/grubenv" 2>/dev/null
        section grubenv_abstraction
        $grub-probe --target=abstraction "$path/grubenv" 2>/dev/null
    fi
    break
done
# GRUB names the kernel from the top of whichever file system holds it.
image=$(sed -n 's/.*BOOT_IMAGE=\([^ ]*\).*/\1/p' "$root/proc/cmdline")
section kernel_files
for path in "$root" "$root/boot" "$root"/boot/* "$root"/boot/*/* "$root"/boot/*/*/*; do
    [ ! -f "$path/${image##*/}" ] || printf '/%s\n' "${path#"$root"}" | sed 's|^//|/|'
done
section end
