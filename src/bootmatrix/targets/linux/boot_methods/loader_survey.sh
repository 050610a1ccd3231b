# What more than one boot method needs to know. It comes before their own surveys, and changes nothing.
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
