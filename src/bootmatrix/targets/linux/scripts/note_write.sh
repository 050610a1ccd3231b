# Keeps a text on the host through a crash, or removes it if it is empty. Arguments: name, text.
if [ -z "$text" ]; then
    rm -f "$state/$name"
else
    (umask 077 && printf '%s\n' "$text" >"$state/$name.new") && sync && mv -f "$state/$name.new" "$state/$name"
fi || fail "cannot write in $state"
sync
