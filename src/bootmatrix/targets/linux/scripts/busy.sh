# What a reboot would harm, one a line. `work` is people's, and `inhibitors` will be over by themselves.
# Only programs' names are shown, since their arguments can hold secrets. It changes nothing.
# shellcheck disable=SC2086
list_processes() {
    seated_sessions
    cd "$root/proc" || exit
    find_processes
    states='' texts=''
    for pid in $pids; do
        states="$states $pid/status $pid/cgroup" texts="$texts $pid/environ $pid/cmdline"
    done
    grep -saHE '^(Name|State|PPid|Uid|SigIgn):|^0::|:name=systemd:' $states
    grep -saHoE 'BOOTMATRIX_OWN=[1]|bootmatrix-reply-[0-9a-f]|(SSH_CONNECTION|SUDO_USER)[=]' $texts
}
found=$(list_processes | awk '
    BEGIN {
        multiplexer = "^(tmux$|tmux: server|screen$|SCREEN$|zellij$|dtach$|abduco$)"
        machine = "^(qemu-system|qemu-kvm$|kvm$|VBoxHeadless$|VirtualBoxVM$|vmware-vmx$|firecracker$|cloud-hyperv|crosvm$)"
        packager = "^(dpkg|apt|apt-get|aptitude|rpm|dnf|dnf5|yum|zypper|pacman)$"
        login = "^(sshd|sshd-session|sshd-auth|dropbear|login|agetty|getty|mingetty|systemd|.sd-pam.)$"
        wrapper = "^(sudo|sudo-rs|su|runuser|doas|setsid|nohup|timeout|time)$"
        # A login leaves these behind unasked. The last two make the message of the day on Ubuntu.
        helper = "^(ssh-agent|gpg-agent|dirmngr|keyboxd|scdaemon|dbus-.*|pulseaudio|catatonit|conmon"
        helper = helper "|release-upgrade|check-new-relea)$"
        for (i = 0; i < 12; i++) id = id "[0-9a-f]"
        container = "/(docker|libpod|libpod-payload|crio|cri-containerd|nerdctl)[-/]" id
        container = container "|/(lxc[./]|systemd-nspawn@|machine-)[^/]+|/kubepods"
    }
    !/^[0-9]+\// {
        if (match(" " $0, / Id=[^ ]+/)) seated[substr($0, RSTART + 3, RLENGTH - 4)] = $0
        next
    }
    {
        p = $0; sub(/\/.*/, "", p)
        text = $0; sub(/^[^:]*:/, "", text)
    }
    /^[0-9]+\/status:Name:/ { sub(/^Name:\t/, "", text); name[p] = text; order[++count] = p }
    /^[0-9]+\/status:State:/ { dead[p] = $2 ~ /[ZX]/ }
    /^[0-9]+\/status:PPid:/ { parent[p] = $2; child[$2] = p }
    /^[0-9]+\/status:Uid:/ { uid[p] = $2 + 0 }
    /^[0-9]+\/status:SigIgn:/ { nohup[p] = $2 ~ /[13579bdf]$/ }
    /^[0-9]+\/cgroup:/ { group[p] = group[p] text "/" }
    /^[0-9]+\/(environ|cmdline):(BOOTMATRIX|bootmatrix)/ { marked[p] = 1 }
    /^[0-9]+\/environ:S/ { from_login[p] = 1 }

    function is_ours(p, depth) {
        for (depth = 0; depth < 100 && name[p] != "" && name[p] !~ login && p + 0 > 1; depth++) {
            if (p in marked) return 1
            p = parent[p]
        }
        return 0
    }
    # A desktop has many orphans of its own, so there an orphan is no sign of work.
    function origin(p, g, session) {
        g = group[p]
        if (g ~ /\/(run-[^\/]+\.(scope|service)|tmux-spawn-[^\/]+)\//) return "job"
        if (match(g, /\/session-[^\/]+\.scope\//)) {
            session = seated[substr(g, RSTART + 9, RLENGTH - 16)]
            if (session ~ /Class=(greeter|lock-screen)/) return "service"
            return session ~ /Type=(x11|wayland)/ && session !~ /State=closing/ ? "desktop" : "login"
        }
        if (g ~ /\/(ssh|sshd|dropbear|getty|serial-getty)(@[^\/]*)?\.service\//) return "login"
        if (g ~ /\/user@[0-9]+\.service\/.*\.scope\// && g !~ /\/init\.scope\//) return "desktop"
        if (g ~ /\.(service|scope)\//) return "service"
        # Without systemd, only the user and the environment tell a job from a daemon.
        return (uid[p] >= 1000 && uid[p] < 60000) || p in from_login || name[p] ~ multiplexer ? "login" : "service"
    }
    function is_job(p, from) {
        if (name[p] ~ login || name[p] ~ helper || (from = origin(p)) == "service") return 0
        if (from == "job" || name[p] ~ multiplexer || (nohup[p] && name[p] !~ wrapper)) return 1
        return from == "login" && (parent[p] == 1 || name[parent[p]] ~ /^(systemd)?$/)
    }
    function is_below_work(p, depth) {
        for (depth = 0; depth < 100 && (p = parent[p]) != ""; depth++) if (kind[p] != "") return 1
        return 0
    }
    END {
        for (i = 1; i <= count; i++) {
            p = order[i]
            if (dead[p] || !(p in uid) || p + 0 <= 2 || parent[p] == 2) continue
            if (name[p] ~ packager) print "inhibitor", uid[p], p, name[p]
            if (is_ours(p)) continue
            if (name[p] ~ machine) kind[p] = "the VM "
            else if (match(group[p], container)) kind[p] = "the container " substr(group[p], RSTART + 1, RLENGTH - 1) " with "
            else if (is_job(p)) kind[p] = name[p] ~ multiplexer ? " " : "the job "
        }
        for (i = 1; i <= count; i++) {
            p = order[i]
            if ((what = kind[p]) == "" || is_below_work(p) || (what ~ /container/ && told[what]++)) continue
            for (depth = 0; depth < 10 && name[p] ~ wrapper && child[p] != ""; depth++) p = child[p]
            sub(/: server$/, "", name[p])
            print "work", uid[p], p, what name[p]
        }
    }')
# KIND. It names each one's user.
list_found() {
    [ -n "$found" ] || return 0
    printf '%s\n' "$found" | while read -r kind uid pid what; do
        [ "$kind" = "$1" ] || continue
        account=$(getent passwd "$uid" 2>/dev/null) || account="user $uid"
        printf '%s of %s (pid %s)\n' "$what" "${account%%:*}" "$pid"
    done
}
work=$(list_found work)
# Before systemd 257, logind lets root pass over a lock. Its reply has six words a lock: what, who, why, mode, uid, pid.
inhibitors=$(
    list_found inhibitor
    ! has_logind ||
        timeout 10 busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
            ListInhibitors 2>/dev/null | awk '{
            gsub(/\\["\\\047]/, "\047")
            for (n = split($0, word, "\""); n >= 9; n -= 8) {
                split(word[n], numbers, " ")
                if (word[n - 7] ~ /shutdown/ && word[n - 1] == "block")
                    print word[n - 5] " (pid " numbers[2] ": " word[n - 3] ")"
            }
        }'
)
section work
printf '%s\n' "$work"
section inhibitors
printf '%s\n' "$inhibitors"
section after_busy
