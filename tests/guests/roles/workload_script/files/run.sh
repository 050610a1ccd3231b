# shellcheck shell=sh disable=SC2154
eval "$option_line"
echo "uptime $(cat /proc/uptime)"
