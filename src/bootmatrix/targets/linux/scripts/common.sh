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
# One line for each login at a screen, with NAME=VALUE words. Without that folder there is no logind.
seated_sessions() {
    [ -d "$root/run/systemd/seats" ] || return 0
    for session in $(timeout 10 loginctl list-sessions --no-legend 2>/dev/null | awk '/ seat/ { print $1 }'); do
        timeout 10 loginctl show-session -p Id -p Name -p Class -p Type -p State "$session" 2>/dev/null | tr '\n' ' '
        echo
    done
}
