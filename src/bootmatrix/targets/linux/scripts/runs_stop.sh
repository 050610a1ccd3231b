# Ends a workload that has outlived its connection, and removes its scratch folder. Argument: work_directory.
read -r host </proc/sys/kernel/hostname
scratch=$work_directory/bootmatrix-scratch-$host
if [ -d "$scratch" ]; then
    runner=$(cat "$scratch/runner" 2>/dev/null)
    # The number may be another process's by now.
    case $(readlink "/proc/${runner:-0}/cwd")/ in
    "$(readlink -f "$scratch")"/*)
        kill "$runner"
        for _ in 1 2 3 4 5 6 7 8 9 10; do [ ! -d "$scratch" ] || sleep 1; done
        ;;
    esac
    rm -rf "$scratch" || fail "cannot remove $scratch"
fi
