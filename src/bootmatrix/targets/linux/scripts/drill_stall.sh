# Freezes systemd, which feeds the watchdog and does every orderly shutdown. drill_guards.sh runs first.
# It thaws by itself, or when the claim changes hands, so a rung that fails strands nothing. Argument: seconds.
read -r ours <"$state/claim"
read -r began _ </proc/uptime
echo 0 >"$state/stalled" || fail "cannot write in $state"
sync
trap '' HUP
echo 1 >"$freezer" || fail "cannot freeze systemd"
(
    passed=0
    while [ "$passed" -lt "$seconds" ] && read -r holder <"$state/claim" && [ "$holder" = "$ours" ]; do
        # The last line that reaches the disk tells the next boot when this one ended.
        echo "$passed" >>"$state/stalled"
        sync
        sleep 1
        read -r now _ </proc/uptime
        passed=$((${now%.*} - ${began%.*}))
    done
    rm -f "$state/stalled"
    sync
    echo 0 >"$freezer"
) </dev/null >/dev/null 2>&1 &
