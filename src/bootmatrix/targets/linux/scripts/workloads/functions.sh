# shellcheck shell=sh
# What every role's script can call. Variables stay in subshells or carry the prefix, to leave the script's alone.

bootmatrix_fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# MIB REMEDY. A tenth more is asked for, since a file system needs room of its own.
bootmatrix_require_space() (
    blocks=$(stat -f -c '%a * %S' .)
    # shellcheck disable=SC2004
    free=$((($blocks) / 1048576)) needed=$(($1 + $1 / 10 + 1))
    [ "$free" -ge "$needed" ] || bootmatrix_fail "the work directory has $free MiB free and needs $needed." \
        "$2, or point bootmatrix_work_directory at a larger disk"
)

# MIB REMEDY. Swapping would be measured in place of the work.
bootmatrix_require_memory() (
    while read -r key kib _; do
        [ "$key" != MemAvailable: ] || break
    done </proc/meminfo
    free=$((kib / 1024)) needed=$(($1 + $1 / 10 + 1))
    [ "$free" -ge "$needed" ] || bootmatrix_fail "the host has $free MiB of memory available and needs $needed. $2"
)

# COUNT. Prints it, or the number of CPUs for 0, and notes that in the run's output.
bootmatrix_threads() (
    # nproc would obey these.
    unset OMP_NUM_THREADS OMP_THREAD_LIMIT
    count=$1
    [ "$count" -ne 0 ] || count=$(nproc)
    echo "threads: $count" >&2
    echo "$count"
)

# Sets bootmatrix_ns from a clock that NTP never steps. Only root may read the finer one.
bootmatrix_clock() {
    if { read -r _ && read -r _ && read -r _ _ bootmatrix_ns _; } 2>/dev/null </proc/timer_list; then return; fi
    read -r bootmatrix_ns _ </proc/uptime
    # The 1 keeps the hundredths from being read as octal.
    bootmatrix_ns=$(((${bootmatrix_ns%.*} * 100 + 1${bootmatrix_ns#*.} - 100) * 10000000))
}
