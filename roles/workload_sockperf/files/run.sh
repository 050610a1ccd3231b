# shellcheck shell=sh disable=SC2154
set -- --ip "$bootmatrix_address" --port "$option_server_port"
if [ "$option_protocol" = tcp ]; then set -- "$@" --tcp; fi

# The server's messages tell when it listens, or that it never will.
[ -p messages ] || mkfifo messages
sockperf server "$@" >messages 2>&1 &
# The next run needs the port, so this one waits until it is free.
trap 'kill $! 2>/dev/null || true; wait' EXIT
exec 3<messages
while :; do
    if ! read -r line <&3; then
        echo "the server did not start"
        exit 1
    fi
    printf 'server: %s\n' "$line"
    case $line in *"to block on socket"*) break ;; esac
done
bootmatrix_client
