# Who is logged in, as USER TERMINAL, and who has been in this boot. It changes nothing.
section logins
if [ -z "$root" ]; then
    # Shells on terminals other than those that bootmatrix itself is on, and then desktops.
    find_processes
    # Linux refuses an argument over 128 KiB, so a host with that many processes has them all read.
    if [ "${#pids}" -lt 100000 ]; then set -- -q "${pids# }"; else set -- -e; fi
    ps -ww -o tty=,user:32=,comm=,args= "$@" 2>/dev/null | awk '
        $1 == "?" { next }
        /bootmatrix-reply/ { ours[$1] = 1 }
        $3 ~ /^(a|ba|c|da|fi|k|tc|z)?sh$/ { user[$1] = $2 }
        END { for (tty in user) if (!(tty in ours)) print user[tty], tty }'
fi
who 2>/dev/null | while read -r user terminal _; do
    case $terminal in :* | seat* | tty*) printf '%s %s\n' "$user" "$terminal" ;; esac
done
section sessions
seated_sessions
section visitors
read -r this_boot <"$root/proc/sys/kernel/random/boot_id"
# The file of notice_install.sh leaves these.
for visit in "$root/tmp/bootmatrix-login-$this_boot"-*; do
    [ ! -d "$visit" ] || stat -c %U "$visit"
done
