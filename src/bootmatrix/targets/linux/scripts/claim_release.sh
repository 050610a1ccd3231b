# A killed controller can leave a peer's job, which would later answer in the place of another.
if { read -r job_pid <"$state/scripts/peer-pid"; } 2>/dev/null && grep -qsa peer-job "/proc/$job_pid/cmdline"; then
    kill "$job_pid"
fi
rm -f "$root/etc/profile.d/bootmatrix.sh" "$root/run/motd.d/bootmatrix" "$state/notice" 2>/dev/null
rmdir "$root"/tmp/bootmatrix-login-* 2>/dev/null
rm -rf "$state/scripts"
rm -f "$state/claim" "$state/left" "$state/lease" "$root/run/bootmatrix-deadlines" || fail "cannot remove $state/claim"
sync
