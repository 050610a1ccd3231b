# What more than one boot method needs to know. It comes before their own surveys, and changes nothing.
efivars=$root/sys/firmware/efi/efivars
for name in LoaderInfo LoaderEntrySelected LoaderEntryOneShot LoaderEntryDefault LoaderConfigTimeout \
    LoaderDevicePartUUID StubInfo; do
    for variable in "$efivars/$name"-*; do
        [ -e "$variable" ] || continue
        section "efi $name"
        efi_text "$variable"
    done
done
# Each of these is four bytes of flags and then 0 or 1. With the second, shim checks no signature.
for name in SecureBoot MokSBStateRT; do
    for variable in "$efivars/$name"-*; do
        [ -e "$variable" ] || continue
        section "efi $name"
        od -An -v -tu1 <"$variable" | awk '{ print $5 }'
    done
done
section lockdown
sed -n 's/.*\[\(.*\)\].*/\1/p' "$root/sys/kernel/security/lockdown" 2>/dev/null
section suse_loader
sed -n 's/^LOADER_TYPE=//p' "$root/etc/sysconfig/bootloader" 2>/dev/null

describe_folder() {
    section "free_kib $1"
    df -Pk "$root$1" | awk 'NR == 2 { print $4 }'
    section "writable $1"
    [ ! -w "$root$1" ] || echo yes
}

describe_entries() {
    [ -d "$root$1/loader/entries" ] || [ -d "$root$1/EFI/Linux" ] || return 0
    describe_folder "$1"
    section "loader_conf $1"
    grep -sh . "$root$1/loader/loader.conf"
    for file in "$root$1"/loader/entries/*.conf; do
        [ -f "$file" ] || continue
        section "entry ${file#"$root"}"
        cat "$file"
    done
    # A unified kernel image names its parts in its header. One of them may be a command line.
    for file in "$root$1"/EFI/Linux/*.[Ee][Ff][Ii]; do
        [ -f "$file" ] || continue
        section "image ${file#"$root"}"
        head -c 4096 "$file" | grep -aoF -e .linux -e .cmdline
    done
}

# The EFI partition comes first: systemd-boot always reads it, while /boot may hold old entries of the same names.
for partition in /boot/efi /efi /boot; do describe_entries $partition; done
