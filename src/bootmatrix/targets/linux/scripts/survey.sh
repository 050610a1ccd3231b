# What preflight needs to know. It changes nothing.
section systemd
[ ! -d "$root/run/systemd/system" ] || echo yes
section watchdog
grep -sh . "$root"/sys/class/watchdog/watchdog0/identity
section logins
if [ -z "$root" ]; then
    # Shells on terminals other than those that bootmatrix itself is on, and then desktops.
    ps -ww -eo tty=,user=,comm=,args= 2>/dev/null | awk '
        $1 == "?" { next }
        /bootmatrix-reply/ { ours[$1] = 1 }
        $3 ~ /^(a|ba|c|da|fi|k|tc|z)?sh$/ { user[$1] = $2 }
        END { for (tty in user) if (!(tty in ours)) print user[tty], tty }'
fi
who 2>/dev/null | awk '$2 ~ /^(:|seat|tty)/ { print $1, $2 }'
section crypttab
cat "$root/etc/crypttab" 2>/dev/null
section encrypted
lsblk -rno TYPE,NAME 2>/dev/null | sed -n 's/^crypt //p'
