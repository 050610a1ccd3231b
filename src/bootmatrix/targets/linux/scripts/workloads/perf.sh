# shellcheck shell=sh disable=SC2154,SC2034,SC2016
# Puts run 1 of runs.sh under `perf stat` and run 2 under `perf record`. workloads/perf.py reads what it adds.
# Both watch the whole host, since interrupts, kernel threads and a role's server work for the workload too.
system=${BOOTMATRIX_ROOT:-}
[ -n "$perf" ] || refuse "the host has no perf that runs"
! grep -qsF '[confidentiality]' "$system/sys/kernel/security/lockdown" ||
    refuse "the kernel's lockdown forbids perf. Boot it with lockdown=integrity"
# Naming a tracepoint has perf mount tracefs, where nothing else has.
events=context-switches,page-faults
if "$perf" stat -a -e "$events,raw_syscalls:sys_enter" true >/dev/null 2>&1; then
    events=$events,raw_syscalls:sys_enter
elif ! said=$("$perf" stat -a -e "$events" true 2>&1); then
    refuse "perf cannot count in this kernel: $(printf %s "$said" | head -n 4 | tr '\n' ' ')"
fi
for point in irq/irq_handler_entry irq_vectors/*_entry kvm/kvm_exit kvm/kvm_userspace_exit; do
    for folder in "$system/sys/kernel/tracing/events/"$point; do
        [ -d "$folder" ] || continue
        group=${folder%/*}
        events=$events,${group##*/}:${folder##*/}
    done
done

# A guest or a new CPU can lack any of these. More at once would have to share the counters.
sampled=cpu-clock
for unit in "$system"/sys/bus/event_source/devices/cpu*; do
    [ -e "$unit" ] || break
    for event in cycles instructions branch-misses cache-misses dTLB-load-misses iTLB-load-misses; do
        "$perf" stat -a -x , -e "$event" true 2>&1 | grep -q '^[0-9]' || continue
        events=$events,$event
        [ "$event" != cycles ] || sampled=cycles
    done
    break
done

# The samples of a long run on many CPUs would fill the disk.
rate=$((most_samples / $(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1) / run_seconds))
[ "$rate" -le 997 ] || rate=997
[ "$rate" -ge 7 ] || rate=7

before_run='case $run in
1) set -- "$perf" stat -a -x , -o ../counts -e "$events" -- ;;
2) set -- "$perf" record -q -a -g --no-buildid --no-buildid-cache -e "$sampled" -F "$rate" -o ../perf.data -- ;;
esac'
before_script='echo "$PPID" >"$4/perf-pid"'

# Prints samples, their weight and the stack. Once the text is large, a new stack keeps only its last frame.
fold='
function finish() {
    if (head != "" && pid != own) {
        if (leaf == "") frames = leaf = ";[unknown]"
        stack = name frames
        if (!(stack in count) && (bytes += length(stack)) > 4e6) stack = name ";[callers left out]" leaf
        count[stack]++
        weight[stack] += period
    }
    head = frames = leaf = ""
}
/^$/ && head ~ /[0-9] *$/ { finish(); next }
head !~ / -?[0-9]+ +[0-9]+ *$/ {
    name = head = head " " $0
    pid = NF > 1 ? $(NF - 1) : ""
    period = $NF
    sub(/ +-?[0-9]+ +[0-9]+ *$/, "", name)
    sub(/^ +/, "", name)
    gsub(/;/, ":", name)
    next
}
{
    frame = $0
    sub(/^[ \t]*[0-9a-f]+ /, "", frame)
    file = frame
    sub(/ \((\/.*|\[.*|[^()]*)\)$/, "", frame)
    file = substr(file, length(frame) + 3)
    sub(/( \(deleted\))?\)$/, "", file)
    sub(/.*\//, "", file)
    is_kernel = length($1) == 16 && $1 ~ /^ff/
    if (frame == "[unknown]" && !is_kernel && file !~ /^perf-[0-9]+\.map$/) frame = file ~ /^\[/ ? file : "[" file "]"
    gsub(/;/, ":", frame)
    frame = ";" substr(frame, 1, 200) (is_kernel ? "_[k]" : "")
    if (leaf == "") leaf = frame
    frames = frame frames
}
END {
    finish()
    for (stack in count) printf "%d %.0f %s\n", count[stack], weight[stack], stack
}'

# Addresses change with each boot, so they become names now and go no further.
# The linker's marks are left out, since perf would name the code at one, such as a retpoline, after the mark.
closing_script='
printf "@@bootmatrix %s\n" sampled
echo "$sampled"
printf "@@bootmatrix %s\n" counts
cat counts
printf "@@bootmatrix %s\n" stacks
grep -Ev " __[a-z_]+_(text|thunk)_(start|end)$" /proc/kallsyms >symbols
"$perf" script -i perf.data --kallsyms symbols --no-inline --max-stack 100 -F comm,pid,period,ip,sym,dso 2>errors |
    awk -v own="$(cat perf-pid)" "$fold"
printf "@@bootmatrix %s\n" errors
tail -n 5 errors'
