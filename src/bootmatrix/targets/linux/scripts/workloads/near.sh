# shellcheck shell=sh disable=SC2154,SC2034,SC2016
# The host's half of runs that have a far side: a VM or a peer, where far.sh keeps in step with runs.sh here.
# So the host's counters and perf cover each run, and the controller has no part in it.
# vm.sh or peer.sh gives prepare_far, run_far, far_is_up and far_log. Orders go out on descriptor 7, and answers come on 8.
on_start=open_far may_run=far_is_ready after_runs=hear_far_out on_exit=close_far
far=

# SECONDS
hears_ready() {
    heard=$(timeout "$1" sh -c 'read -r line; printf %s "$line"' <&8)
    [ "$heard" = "$far_mark ready" ]
}

open_far() {
    prepare_far
    mkfifo ../to ../from || exit
    exec 7<>../to
    run_far <../to >../from 2>../far-errors 7>&- &
    far=$!
    exec 8<../from
    hears_ready "$start_seconds" || refuse "$no_start: $(far_words)"
    far_is_up
}

far_is_ready() {
    export bootmatrix_order="go $run $far_limit"
    [ "$run" -eq "${first_run:-0}" ] || hears_ready "$answer_seconds"
}

hear_far_out() {
    echo end >&7
    timeout "$answer_seconds" sed "/^$far_mark over\$/q" <&8 >../far-reply
    printf '%s\n' "$mark far words" "$(far_words)" "$mark done"
    # A VM that is still giving back its memory would disturb the next workload.
    close_far
}

far_words() {
    { far_log && cat "$scratch/far-errors"; } 2>/dev/null | tr -d '\r' | grep . | tail -n 4 | tr '\n' ' '
    [ "$heard" = "$far_mark ready" ] || printf %s "$heard"
}

close_far() {
    exec 7>&- 8<&-
    [ -z "$far" ] || { kill "$far" && wait "$far"; } 2>/dev/null
    far=
}
