# Deletes what was put on the host for test boots. It runs only on the default entry.
if [ -e "$state/placed" ]; then
    read -r release <"$root/proc/sys/kernel/osrelease"
    while IFS= read -r owned; do
        case $owned in
        */bootmatrix) ;;
        /lib/modules/?* | /boot/config-?*)
            theirs=${owned#/lib/modules/} && theirs=${theirs#/boot/config-}
            # An update may have installed that very kernel since, and then these files are its own.
            [ "$theirs" != "$release" ] && [ ! -e "$root/boot/vmlinuz-$theirs" ] &&
                [ ! -e "$root/lib/modules/$theirs/vmlinuz" ] || continue
            ;;
        *) continue ;;
        esac
        rm -rf "${root:-}$owned" || fail "cannot remove $owned"
    done <"$state/placed"
    sync
fi
rm -f "$state/placed" "$state/upload" "$state/stalled"
