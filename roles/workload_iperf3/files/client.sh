# shellcheck shell=sh disable=SC2154
set -- --client "$bootmatrix_address" --port "$option_server_port" --connect-timeout 10000
if [ "$option_direction" = send ]; then set -- "$@" --reverse; fi
exec iperf3 "$@" --json --interval 0 --time "$option_seconds" --parallel "$option_streams" --length "$option_block_bytes"
