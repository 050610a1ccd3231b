# The pause lets the reply out first.
[ -w "$root/proc/sysrq-trigger" ] || fail "the kernel has no /proc/sysrq-trigger"
sync
trap '' HUP
(sleep 2 && sync && echo c >"$root/proc/sysrq-trigger") </dev/null >/dev/null 2>&1 &
