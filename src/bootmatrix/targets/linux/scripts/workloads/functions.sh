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

# MESSAGE. Runs the role's client, on the peer if there is one, and returns its status. The client gets $bootmatrix_message.
# shellcheck disable=SC2154
bootmatrix_client() (
    [ -n "${bootmatrix_order:-}" ] || bootmatrix_message=${1:-} exec sh -eu -c "$bootmatrix_client_script" client
    echo "$bootmatrix_order ${1:-}" >&7
    read -r said status <&8 && [ "$said" = "done" ] || bootmatrix_fail "the other side did not finish the run"
    exit "$status"
)

# Without udev, nothing has loaded the driver. A test's file tree can stand in for the host.
bootmatrix_require_kvm() (
    system=${BOOTMATRIX_ROOT:-}
    [ ! -e "$system/dev/kvm" ] || return 0
    case $(grep -m 1 '^flags' "$system/proc/cpuinfo")' ' in
    *' vmx '*) driver=kvm_intel ;;
    *' svm '*) driver=kvm_amd ;;
    *) bootmatrix_fail "it needs KVM, and the CPU shows neither vmx nor svm." \
        "Turn on VT-x or SVM in the BIOS or, if the host is itself a guest, nested virtualization" ;;
    esac
    said=$(PATH=$PATH:/usr/sbin:/sbin modprobe "$driver" 2>&1) && [ -e "$system/dev/kvm" ] ||
        bootmatrix_fail "it needs KVM, and $driver gives no /dev/kvm (${said:-no message})." \
            "Turn on VT-x or SVM in the BIOS, and see what dmesg says of kvm"
)
