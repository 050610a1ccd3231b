# Fixes the governor and turbo, which each boot forgets. Arguments: governor, turbo (1, 0 or empty), token.
# The probe shows whether they took.
(
    # The script may be repeated on a host that has fallen back home, which must stay as it is.
    read -r running <"$root/proc/cmdline"
    case "$running " in *"bootmatrix.boot=$token "*) ;; *) exit 0 ;; esac
    cd "$root/sys/devices/system/cpu" || exit 0
    put() { [ ! -e "$2" ] || echo "$1" >"$2"; }
    [ -z "$governor" ] || for file in cpu[0-9]*/cpufreq/scaling_governor; do put "$governor" "$file"; done
    if [ -n "$turbo" ]; then
        put $((1 - turbo)) intel_pstate/no_turbo
        put "$turbo" cpufreq/boost
    fi
) 2>/dev/null
