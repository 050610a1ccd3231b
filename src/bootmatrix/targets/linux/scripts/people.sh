# Goes before busy.sh and logins.sh.
# Without that folder there is no logind, and without the bus nobody can ask it or take a lock from it.
has_logind() { [ -d "$root/run/systemd/seats" ] && [ -e "$root/run/dbus/system_bus_socket" ]; }
# Sets pids to all processes but the kernel's threads, which are most of them. Not every kernel lists those.
find_processes() {
    pids='' threads=''
    { read -r threads <"$root/proc/2/task/2/children"; } 2>/dev/null
    for pid in "$root"/proc/[0-9]*; do
        case " $threads " in *" ${pid##*/} "*) ;; *) pids="$pids ${pid##*/}" ;; esac
    done
}
# One line for each login at a screen, with NAME=VALUE words.
seated_sessions() {
    has_logind || return 0
    for session in $(timeout 10 loginctl list-sessions --no-legend 2>/dev/null | awk '/ seat/ { print $1 }'); do
        timeout 10 loginctl show-session -p Id -p Name -p Class -p Type -p State "$session" 2>/dev/null | tr '\n' ' '
        echo
    done
}
