# Goes before every script on a claimed host, and starts no process.
# Arguments: claim_id, lease_seconds, dead_man_seconds.
holder=
[ ! -s "$state/claim" ] || read -r holder <"$state/claim"
if [ "$holder" != "$claim_id" ]; then
    section claim_lost
    exit 1
fi
echo "$lease_seconds" >"$state/lease"
read -r uptime _ <"$root/proc/uptime"
echo $((${uptime%.*} + dead_man_seconds)) >>"$root/run/bootmatrix-deadlines"
