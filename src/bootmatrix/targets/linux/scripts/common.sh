# Starts every script. BOOTMATRIX_ROOT lets the tests put a file tree in place of a host.
root=${BOOTMATRIX_ROOT:-}
state=$root/var/lib/bootmatrix
PATH=$PATH:/usr/sbin:/sbin
section() { printf '\n@@bootmatrix %s\n' "$1"; }
# An EFI variable is four bytes of flags and then UTF-16. Its file cannot be sought in.
efi_text() { tr -d '\000-\037' <"$1"; }
fail() {
    printf '%s\n' "$1"
    exit 1
}
# All that we start inherits this, so that busy.sh does not take it for someone's work.
export BOOTMATRIX_OWN=1
