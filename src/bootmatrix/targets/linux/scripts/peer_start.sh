# Leaves a job that connects to the host, and takes its orders from there. Arguments: job (in base64), host, options.
mkdir -p "$state/scripts" && cd "$state/scripts" || fail "cannot create $state/scripts"
(umask 077 && printf %s "$job" | base64 -d >peer-job) || fail "cannot write in $state/scripts"
# shellcheck disable=SC2016
setsid sh -c 'echo $$ >peer-pid && exec socat "TCP4:$1,$2" "EXEC:sh peer-job,nofork,stderr"' peer "$host" "$options" \
    </dev/null >/dev/null 2>&1 &
# The end of this connection would take with it a process that has no session of its own yet.
until [ -s peer-pid ] || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
