# Some makers' firmware shows its settings to Linux.
section attributes
grep -sH . "$root"/sys/class/firmware-attributes/*/attributes/*/current_value |
    sed 's|^.*/attributes/\([^/]*\)/current_value:|\1=|'
