# Goes after busy.sh, and keeps what follows from running. Argument: spares_work.
[ -z "$inhibitors" ] && { [ "$spares_work" = 0 ] || [ -z "$work" ]; } || fail "the host is in use"
