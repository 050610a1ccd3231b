rm -f "$state/claim" "$state/lease" "$root/run/bootmatrix-deadlines" || fail "cannot remove $state/claim"
sync
