# Arguments: program, unit. Both go in /etc, which is there even when /var does not mount.
units=$root/etc/systemd/system
mkdir -p "$units/sysinit.target.wants" "$units/emergency.target.wants" &&
    printf '%s' "$program" >"$root/etc/bootmatrix-dead-man.sh" &&
    printf '%s' "$unit" >"$units/bootmatrix-dead-man.service" &&
    ln -sf ../bootmatrix-dead-man.service "$units/sysinit.target.wants/" &&
    ln -sf ../bootmatrix-dead-man.service "$units/emergency.target.wants/" || fail "cannot write in /etc"
