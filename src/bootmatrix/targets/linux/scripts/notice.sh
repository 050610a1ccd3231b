# Tells whoever logs in who has the host. Argument: text. PAM shows one copy, and the file of
# notice_install.sh the other. A host that was left held keeps the notice that says so.
if [ ! -s "$state/left" ]; then
    mask=$(umask)
    umask 022
    {
        [ -d "$root/run/motd.d" ] || mkdir -p "$root/run/motd.d"
        printf '%s\n' "$text" >"$root/run/motd.d/bootmatrix"
        printf '%s\n' "$text" >"$state/notice"
    } 2>/dev/null
    umask "$mask"
fi
