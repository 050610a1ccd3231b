# The command line of the last boot that the dead-man timer ended.
section dead_man_fired
[ ! -e "$state/dead-man-fired" ] || cat "$state/dead-man-fired"
