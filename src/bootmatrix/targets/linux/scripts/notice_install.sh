# A host whose /etc cannot take this file still has the message of the day. The file tells a person who has the
# host, unless PAM has done so or the claim has run out, and notes the login for logins.sh.
(umask 022 && cat >"$root/etc/profile.d/bootmatrix.sh") 2>/dev/null <<'END' || :
#bootmatrix removes this file when it releases the host.
case $- in *i*) (
    root=${BOOTMATRIX_ROOT:-}
    state=$root/var/lib/bootmatrix
    read -r boot <"$root/proc/sys/kernel/random/boot_id"
    if [ -s "$state/claim" ] && [ ! -s "$state/left" ] && ! grep -q '"kind":"hold"' "$state/claim"; then
        [ $(($(date +%s) - $(stat -c %Y "$state/lease"))) -lt "$(cat "$state/lease")" ] || exit
    fi
    mkdir "$root/tmp/bootmatrix-login-$boot-$(id -u)"
    if [ ! -e "$root/run/motd.d/bootmatrix" ]; then
        cat "$state/notice"
    elif [ "${MOTD_SHOWN:-}" != pam ]; then
        cat "$root/run/motd.d/bootmatrix"
    fi
) 2>/dev/null || : ;;
esac
END
