# Pauses, then waits for a quiet second. Arguments: settle_seconds, quiet_seconds, quiet_percent.
# Prints the load of the last second, in percent of one CPU.
section load
[ "$settle_seconds" = 0 ] || sleep "$settle_seconds"
read_busy() {
    read -r _ user nice system _ waiting interrupts soft_interrupts _ <"$root/proc/stat"
    busy=$((user + nice + system + waiting + interrupts + soft_interrupts))
}
if [ "$quiet_seconds" -gt 0 ] && [ -r "$root/proc/stat" ]; then
    read_busy
    while [ "$quiet_seconds" -gt 0 ]; do
        before=$busy quiet_seconds=$((quiet_seconds - 1))
        sleep 1
        read_busy
        [ $((busy - before)) -gt "$quiet_percent" ] || break
    done
    echo $((busy - before))
fi
