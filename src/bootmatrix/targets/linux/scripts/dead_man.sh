# shellcheck shell=sh disable=SC2154
# Installed by bootmatrix for the length of a sweep. It runs only in a test boot, and reboots a host whose
# controller has gone quiet. Each contact appends a deadline, in seconds of uptime.
# It waits for as long as guard_script finds the host in use.
set -u
state=/var/lib/bootmatrix
read -r uptime _ </proc/uptime
deadline=$((${uptime%.*} + $1))
while :; do
    if [ -e /run/bootmatrix-deadlines ]; then
        while read -r line; do deadline=$line; done </run/bootmatrix-deadlines
    fi
    read -r uptime _ </proc/uptime
    left=$((deadline - ${uptime%.*}))
    if [ "$left" -le 0 ]; then
        [ ! -e /run/bootmatrix-held ] || exit 0
        # A host too broken to be looked at is rebooted. A pipe would wait for a process that cannot be killed.
        timeout -k 5 120 sh -c "$guard_script" >/run/bootmatrix-in-use 2>&1
        grep -qx 'the host is in use' /run/bootmatrix-in-use || break
        left=60
    fi
    sleep $((left < 60 ? left : 60))
done
echo 'bootmatrix: no word from the controller, so the dead-man timer reboots this host' >/dev/kmsg
cat /proc/cmdline >"$state/dead-man-fired"
export SYSTEMCTL_SKIP_AUTO_KEXEC=1 SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1
# Services are not waited for, since one of them may be what hangs. File systems are still unmounted.
timeout 120 systemctl reboot --force
sleep 120
echo b >/proc/sysrq-trigger
