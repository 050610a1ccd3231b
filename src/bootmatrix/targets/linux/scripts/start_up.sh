# Lets start-up finish. Argument: start_up_seconds.
section start_up
if [ -d "$root/run/systemd/system" ]; then
    timeout "$start_up_seconds" systemctl is-system-running --wait </dev/null 2>/dev/null
    [ $? != 124 ] || echo unfinished
fi
