# shellcheck shell=sh disable=SC2154
# The server's messages tell when it listens, or that it never will.
[ -p messages ] || mkfifo messages
iperf3 --server --one-off --forceflush --interval 0 --bind "$bootmatrix_address" --port "$option_server_port" >messages 2>&1 &
# The next run needs the port, so this one waits until it is free.
trap 'kill $! 2>/dev/null || true; wait' EXIT
exec 3<messages
while :; do
    read -r line <&3 || bootmatrix_fail "the server did not start"
    printf 'server: %s\n' "$line"
    case $line in *"Server listening"*) break ;; esac
done
bootmatrix_client
