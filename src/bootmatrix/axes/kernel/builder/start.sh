# Starts a job unless it runs or is done. Standard input is its .config. Arguments: key, owner, building.
job=$top/jobs/$key
mkdir -p "$job" && exec 8>"$job/alive" || exit 1
flock -n 8 && [ ! -e "$job/status" ] || exit 0
cat >"$job/config" && printf '%s' "$building" >"$job/build.sh" && printf '%s' "$owner" >"$job/owner" || exit 1
# It outlives the connection, and holds the lock on `alive` for as long as it runs.
# shellcheck disable=SC2016
setsid sh -c 'echo $$ >"$1/pid"; nice sh "$1/build.sh"; echo $? >"$1/end"; mv "$1/end" "$1/status"' sh "$job" \
    </dev/null >"$job/log" 2>&1 &
