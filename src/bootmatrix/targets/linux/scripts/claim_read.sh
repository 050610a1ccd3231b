# A claim is its id on one line and its details on the next. It runs out `lease` seconds after that file changed.
if [ -s "$state/claim" ]; then
    section claim
    cat "$state/claim"
    section left
    cat "$state/left" 2>/dev/null
    section lease
    cat "$state/lease" 2>/dev/null
    section lease_age
    renewed=$(stat -c %Y "$state/lease" 2>/dev/null || stat -c %Y "$state/claim")
    echo $(($(date +%s) - renewed))
fi
