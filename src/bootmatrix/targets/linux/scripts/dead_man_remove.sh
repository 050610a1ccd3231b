units=$root/etc/systemd/system
rm -f "$units"/*.target.wants/bootmatrix-dead-man.service "$units/bootmatrix-dead-man.service" \
    "$root/etc/bootmatrix-dead-man.sh" "$state/dead-man-fired" || fail "cannot remove the dead-man timer"
rmdir "$units/emergency.target.wants" "$units/sysinit.target.wants" 2>/dev/null || true
