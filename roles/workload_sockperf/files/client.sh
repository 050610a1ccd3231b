# shellcheck shell=sh disable=SC2154
set -- --ip "$bootmatrix_address" --port "$option_server_port" --time "$option_seconds" --msg-size "$option_message_size"
if [ "$option_protocol" = tcp ]; then set -- "$@" --tcp; fi
sockperf ping-pong "$@"
sockperf throughput "$@"
