# shellcheck shell=sh disable=SC2154,SC2034
# One run between its readings, after meters.sh. It prints the readings, and the script's output goes to standard error.
# All of this is inside `timeout`, because that of uutils notices the end of its child up to 100 ms late.
script=$1 mark=$2 run=$3 scratch=$4
# At the time limit this shell waits, so that the script has its grace in which to clean up.
trap : TERM
start_energy
read_ticks
read_clock
started=$now ticks_before=$ticks
sh -eu -c "$script" script >&2
status=$?
read_clock
read_ticks
stop_energy
[ "$status" -eq 0 ] || exit "$status"
echo "$started $now $cpus $ticks_before $ticks"
