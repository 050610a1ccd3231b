# The part of the state that can change without a reboot. Argument: more_files, to be read with it.
cpu=sys/devices/system/cpu
section files
(
    cd "$root/" || exit
    # shellcheck disable=SC2086
    grep -sH . $more_files $cpu/vulnerabilities/* $cpu/smt/control $cpu/smt/active $cpu/online \
        $cpu/cpufreq/boost $cpu/intel_pstate/no_turbo $cpu/cpu[0-9]*/cpufreq/scaling_governor
)
section cpuinfo
awk '/^(vendor_id|cpu family|model|model name|stepping|microcode|flags|bugs)[ \t]*:/ && !seen[$0]++' \
    "$root/proc/cpuinfo"
