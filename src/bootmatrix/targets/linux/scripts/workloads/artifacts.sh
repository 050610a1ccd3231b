# shellcheck shell=sh disable=SC2154
# Sends the files that match the lines of $artifacts. It follows runs.sh, so nothing is being timed.
work=$(pwd -P)/work
cd work || exit 0
seen=' '

# PATH WORD
announce() {
    printf '%s\n' "$mark artifact $(printf %s "$1" | base64 -w 0) $2"
}

# PATH. A folder is sent whole.
send() {
    [ -e "$1" ] || [ -L "$1" ] || return 0
    [ "$artifact_files" -ge 0 ] || return 0
    case $seen in *" $1/ "*) return ;; esac
    seen="$seen$1/ "
    case $(readlink -f "$1")/ in
    "$work"/*) ;;
    *) announce "$1" outside && return ;;
    esac
    if [ -d "$1" ] && [ ! -L "$1" ]; then
        for inner in "$1"/* "$1"/.[!.]* "$1"/..?*; do send "$inner"; done
    elif [ $((artifact_files -= 1)) -lt 0 ]; then
        announce "$1" many
    elif [ ! -f "$1" ]; then
        if [ -L "$1" ]; then announce "$1" link; else announce "$1" special; fi
    elif size=$(stat -L -c %s "$1") && [ "$size" -le "$artifact_bytes" ]; then
        artifact_bytes=$((artifact_bytes - size))
        announce "$1" "$size"
        head -c "$size" "$1" 2>/dev/null | base64
    else
        announce "$1" large
    fi
}

IFS='
'
set -f
for pattern in $artifacts; do
    set +f
    is_found=
    for match in ./$pattern; do
        case $match in */. | */..) continue ;; esac
        [ -e "$match" ] || [ -L "$match" ] || continue
        is_found=yes
        send "$match"
    done
    [ -n "$is_found" ] || announce "$pattern" absent
done
