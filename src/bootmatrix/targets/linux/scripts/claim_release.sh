rm -f "$root/etc/profile.d/bootmatrix.sh" "$root/run/motd.d/bootmatrix" "$state/notice" 2>/dev/null
rmdir "$root"/tmp/bootmatrix-login-* 2>/dev/null
rm -rf "$state/scripts"
rm -f "$state/claim" "$state/left" "$state/lease" "$root/run/bootmatrix-deadlines" || fail "cannot remove $state/claim"
sync
