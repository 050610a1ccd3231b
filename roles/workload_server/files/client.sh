# shellcheck shell=sh disable=SC2154
yes "$bootmatrix_message" | head -c "$option_file_bytes" >expected
exec http_load "$bootmatrix_address" "$option_server_port" expected "$option_connections" "$option_seconds" "${option_rate:-0}"
