# shellcheck shell=sh disable=SC2154,SC2034
# Has runs.sh, in a VM or on a peer, take each run's number and limit from near.sh on standard input.
may_run=await_order after_run=report_run

await_order() {
    echo "$mark ready"
    read -r order run time_limit bootmatrix_message && export bootmatrix_message && [ "$order" = go ]
}

report_run() {
    echo "done $status"
}
