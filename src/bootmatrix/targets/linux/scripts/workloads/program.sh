# shellcheck shell=sh disable=SC2154
# Says whether a file is in place, after moving an upload there. target.py sets the variables.
set -eu

if [ -n "$machine" ] && [ "$(uname -m)" != "$machine" ]; then
    echo "it was built for $machine and the host is $(uname -m). Use a controller of the host's architecture."
    exit 1
fi
[ -d "$folder" ] || (umask 022 && mkdir -p "$folder")
program=$folder/$name
claim=$folder/.$name.role

# Otherwise one of two roles with a bench.c each would measure the other's program.
if [ -e "$program" ] && [ -s "$claim" ] && read -r owner <"$claim" && [ "$owner" != "$role" ]; then
    echo "$program belongs to the role $owner. Rename your file, or remove that one from the host."
    exit 1
fi

if [ -n "$upload" ]; then
    chmod 755 "$upload"
    mv -f "$upload" "$program"
fi
if [ -f "$program" ] && [ "$(sha256sum <"$program")" = "$checksum  -" ] && [ -x "$program" ]; then
    printf '%s\n' "$role" >"$claim"
    echo "program in place"
fi
