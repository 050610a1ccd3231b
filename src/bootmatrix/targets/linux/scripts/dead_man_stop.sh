: >"$root/run/bootmatrix-held" || fail "cannot write in /run"
