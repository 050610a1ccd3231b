# How a job stands. Argument: key.
job=$top/jobs/$key
section running
! is_running "$job" || echo yes
section status
cat "$job/status" 2>/dev/null
section lines
wc -l 2>/dev/null <"$job/log"
section last
tail -n 1 "$job/log" 2>/dev/null
exit 0
