# Ends the job of peer_start.sh. Its number may be another process's by now.
if { read -r job_pid <"$state/scripts/peer-pid"; } 2>/dev/null; then
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        grep -qsa peer-job "/proc/$job_pid/cmdline" || break
        kill "$job_pid"
        sleep 1
    done
    rm -f "$state/scripts/peer-pid"
fi
