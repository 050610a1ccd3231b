# shellcheck shell=sh disable=SC2154
# The warm-up (run 0) and the timed runs of one workload. target.py sets the variables.
# Starting a process is slow under emulation, so what can be is done by builtins.
# Nothing is printed until the last run is over, because sending it would compete with a run.
export LC_ALL=C bootmatrix_functions

read -r actual_boot </proc/sys/kernel/random/boot_id
if [ "$actual_boot" != "${boot_id:-$actual_boot}" ]; then
    echo "$mark boot $actual_boot"
    exit 1
fi

refuse() {
    printf '%s\n' "$mark refused $*"
    exit 1
}
# perf.sh, near.sh and far.sh come in here, and name the functions that are called at the moments below.
eval "${prelude:-}"

eval "$meter_functions"

# The host's name keeps hosts apart on a shared file system, and lets a later boot clear up after a crash.
read -r host </proc/sys/kernel/hostname
[ -d "$work_directory" ] || mkdir -p -- "$work_directory" || exit
cd -- "$work_directory" || exit
scratch=$PWD/bootmatrix-scratch-$host
[ ! -e "$scratch" ] || rm -rf "$scratch"
mkdir -m 700 "$scratch" "$scratch/work" || exit
# By this, runs_stop.sh can end the runs. In a subshell, $$ would be its parent.
read -r runner _ </proc/self/stat
echo "$runner" >"$scratch/runner"

group=
end_group() {
    [ -z "$group" ] || kill -s KILL -- "-$group" 2>/dev/null
    group=
}
trap 'end_group; ${on_exit:-:}; cd /; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM PIPE

# WHEN. The controller judges the machine's state, and is told only of readings that differ from the one before.
report='' last_reading=''
note_state() {
    reading=$(eval "$state_script" 2>/dev/null)
    [ "$reading" != "$last_reading" ] || return 0
    last_reading=$reading
    report="$report$mark state $1
$reading
$mark done
"
}

cd "$scratch/work" || exit
${on_start:-:}
opening=
[ -z "${opening_script:-}" ] || opening=$(eval "$opening_script" 2>/dev/null)
run=${first_run:-0} status=0 logs='' timers_before=''
note_state before
read_throttles
throttles_before=$throttles
while [ "$run" -le "$runs" ] && [ "$status" -eq 0 ] && ${may_run:-:}; do
    if [ "$run" -eq 1 ]; then
        read_timers
        timers_before=$timers
    fi
    read_clock
    started=$now counters=''
    # perf.sh sets these two, and puts its command in the arguments.
    set --
    eval "${before_run:-}"
    # timeout leads a new process group, which holds all that the script starts.
    timeout -k "$grace" "$time_limit" "$@" sh -c "${before_script:-:};$meter_functions$one_run" \
        bootmatrix "$script" "$mark" "$run" "$scratch" </dev/null >../readings 2>"../$mark-$run" &
    group=$!
    wait "$group" 2>/dev/null
    status=$?
    read_clock
    end_group
    # A run that failed keeps the times from outside, which tell whether it reached its limit.
    [ "$status" -ne 0 ] || read -r started now counters <../readings || status=1
    ${after_run:-:}
    report="$report$mark run $run $status $started $now
$mark ticks $run $counters
"
    note_state "$run"
    logs="$logs $mark-$run"
    run=$((run + 1))
done
${after_runs:-:}

cd "$scratch" || exit
for left in work/* work/.[!.]*; do
    [ ! -e "$left" ] || { echo "$mark left files" && break; }
done
read_throttles
printf '%s\n' "$report$mark throttles $throttles_before $throttles"
if [ -n "$timers_before" ]; then
    read_timers
    printf '%s\n' "$mark timers before" "$timers_before" "$mark done" "$mark timers after" "$timers" "$mark done"
fi
print_energy
printf '%s\n' "$mark opening before" "$opening" "$mark done"
printf '%s\n' "$mark closing after" "$(eval "$closing_script" 2>/dev/null)" "$mark done"
# shellcheck disable=SC2086
head -v -c "$most_bytes" $logs </dev/null && printf '\n%s end\n' "$mark"
[ ! -e far-reply ] || cat far-reply
