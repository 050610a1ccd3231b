# Builds an initramfs with the host's own tool and settings, where place_file.sh expects an upload.
# Argument: release.
if command -v dracut >/dev/null; then
    dracut --quiet --force --kver "$release" "$state/upload"
elif command -v mkinitramfs >/dev/null; then
    mkinitramfs -o "$state/upload" "$release"
else
    fail "the host has neither dracut nor mkinitramfs. Give the kernel an initramfs in the experiment."
fi || exit 1
section size
stat -c %s "$state/upload"
section checksum
sha256sum <"$state/upload"
