# shellcheck shell=sh disable=SC2154
# For near.sh: waits for the one connection of the peer, on the test address alone.
prepare_far() { :; }
far_is_up() { :; }
far_log() { :; }
run_far() {
    exec timeout "$far_seconds" socat "TCP4-LISTEN:$port,bind=$address,reuseaddr,$socket_options" STDIO
}
