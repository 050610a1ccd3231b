# The network interface that has an address, or that leads to it. Argument: toward, which may be a name.
toward=$(getent ahostsv4 "$toward" | awk '{ print $1; exit }')
route=$(ip -4 -o route get "$toward" 2>/dev/null)
link=$(echo "$route" | sed -n 's/.* dev \([^ ]*\).*/\1/p') own=$(echo "$route" | sed -n 's/.* src \([^ ]*\).*/\1/p')
case $route in local*) link=$(ip -4 -o address show to "$toward/32" | awk '{ print $2; exit }') own=$toward ;; esac
section link
echo "address: $own"
echo "name: $link"
if [ -n "$link" ] && cd "/sys/class/net/$link" 2>/dev/null; then
    driver=$(readlink device/driver) || driver=$(sed -n 's/^DEVTYPE=//p' uevent)
    echo "driver: ${driver##*/}"
    grep -sH . speed mtu statistics/rx_bytes statistics/tx_bytes
    cd /
fi
