# How long this boot has run, and how long the one before it ran in a stall.
section uptime
read -r uptime _ <"$root/proc/uptime"
echo "$uptime"
section stalled
[ ! -e "$state/stalled" ] || tr -d '\000' <"$state/stalled" | tail -n 1
rm -f "$state/stalled"
