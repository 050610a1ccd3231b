# shellcheck shell=sh disable=SC2154,SC2034
# The whole host's clock and counters around a run, for runs.sh and one_run.sh. workloads/costs.py reads them.
# BOOTMATRIX_ROOT lets the tests put a file tree in place of a host.
meters=${BOOTMATRIX_ROOT:-}

# Neither clock steps when NTP corrects the time after a boot. Only root may read the finer one.
if { read -r _ </proc/timer_list; } 2>/dev/null; then
    read_clock() { { read -r _ && read -r _ && read -r _ _ now _; } </proc/timer_list; now=${now}e-9; }
else
    read_clock() { read -r now _ </proc/uptime; }
fi

cpus=0
[ ! -r "$meters/proc/stat" ] || while read -r name _; do
    case $name in cpu) ;; cpu*) cpus=$((cpus + 1)) ;; *) break ;; esac
done <"$meters/proc/stat"

read_ticks() {
    ticks=
    [ "$cpus" -eq 0 ] || read -r _ ticks <"$meters/proc/stat"
}

# The other zones are parts of a package, or hold it. One package that cannot be read leaves no total.
zones='' ranges=''
for zone in "$meters"/sys/class/powercap/intel-rapl:*; do
    { read -r name <"$zone/name"; } 2>/dev/null || continue
    case $name in package-*) ;; *) continue ;; esac
    if ! { read -r range <"$zone/max_energy_range_uj" && read -r _ <"$zone/energy_uj"; } 2>/dev/null; then
        zones=''
        break
    fi
    zones="$zones ${zone##*/}" ranges="$ranges $range"
done

note_energy() {
    line="$mark energy $run"
    for zone in $zones; do
        { read -r microjoules <"$meters/sys/class/powercap/$zone/energy_uj"; } 2>/dev/null || microjoules=-
        line="$line $microjoules"
    done
    echo "$line" >>"$scratch/energy"
}

# Two readings cannot show that a counter wrapped twice, so more are taken in between.
sampler=
start_energy() {
    [ -n "$zones" ] || return 0
    note_energy
    (
        trap 'kill $!; exit' TERM
        # A signal that came before the trap was set is lost, so the file says the same.
        while kill -0 $$ && [ ! -e "$scratch/sampled-$run" ]; do
            sleep "$sample_seconds" &
            wait $!
            note_energy
        done
    ) </dev/null >/dev/null 2>&1 &
    sampler=$!
}

# The sampler ends first: a reading of its own that came late would look like a wrap.
stop_energy() {
    [ -n "$sampler" ] || return 0
    : >"$scratch/sampled-$run"
    { kill "$sampler" && wait "$sampler"; } 2>/dev/null
    sampler=
    note_energy
}

print_energy() {
    [ -n "$zones" ] || return 0
    echo "$mark ranges$ranges"
    cat "$scratch/energy" 2>/dev/null
}

# Only Intel's CPUs count how often heat slowed them.
read_throttles() {
    throttles=
    for file in "$meters"/sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/*_throttle_count; do
        ! { read -r count <"$file"; } 2>/dev/null || throttles=$((${throttles:-0} + count))
    done
}

# When each timer last fired, and whether what it started still runs. Root asks systemd through that socket.
read_timers() {
    timers=
    [ ! -e "$meters/run/systemd/private" ] ||
        timers=$(systemctl show -p Id -p SubState -p LastTriggerUSecMonotonic '*.timer' 2>/dev/null)
}
