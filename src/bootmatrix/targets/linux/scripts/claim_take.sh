# Replaces the claim, unless another came first. Arguments: expected_id, claim_id, details, lease_seconds.
mkdir -p "$state" || fail "cannot create $state"
exec 9<"$state"
flock 9 || fail "cannot lock $state"
holder=
[ ! -s "$state/claim" ] || read -r holder <"$state/claim"
section taken
if [ "$holder" = "$expected_id" ] || [ "$holder" = "$claim_id" ]; then
    echo "$lease_seconds" >"$state/lease" &&
        printf '%s\n%s\n' "$claim_id" "$details" >"$state/claim.new" &&
        mv -f "$state/claim.new" "$state/claim" && rm -f "$state/left" || fail "cannot write in $state"
    sync
    echo yes
fi
exec 9<&-
