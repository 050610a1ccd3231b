# Ends and deletes the jobs that were started for one host. Argument: owner.
for job in "$top"/jobs/*; do
    [ "$(cat "$job/owner" 2>/dev/null)" = "$owner" ] || continue
    if is_running "$job"; then
        kill -s KILL -- "-$(cat "$job/pid")"
        flock -w 10 "$job/alive" true
    fi
    rm -rf "$job"
done
