# What would end a fault in this boot. It changes nothing. Argument: watchdog_wait.
watchdog=$root/sys/class/watchdog/watchdog0
# systemd arms a watchdog whose driver loads late only when it next tries to feed it.
until grep -qsx active "$watchdog/state" || [ "$watchdog_wait" -le 0 ]; do
    watchdog_wait=$((watchdog_wait - 1))
    sleep 1
done
if grep -qsx active "$watchdog/state"; then
    section watchdog
    cat "$watchdog/identity"
    section watchdog_timeout
    cat "$watchdog/timeout"
fi
section panic
cat "$root/proc/sys/kernel/panic"
section freezer
freezer=
for file in "$root"/sys/fs/cgroup/init.scope/cgroup.freeze "$root"/sys/fs/cgroup/unified/init.scope/cgroup.freeze; do
    [ ! -w "$file" ] || freezer=$file
done
printf '%s\n' "$freezer"
