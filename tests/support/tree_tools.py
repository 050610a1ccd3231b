"""The programs on a simulated host's PATH."""

import shutil
from functools import cache

from support.tree_layouts import EFI_VARIABLE

_REAL = (
    "sh awk cat chmod cp date flock grep head ln ls mkdir mv readlink rm rmdir sed sha256sum sleep stat tail "
    "base64 getent gzip od tar timeout tr uname"
)

# Each prints the file of its name in $answers, which a test can change.
ANSWERS = {
    "id": "0\n",
    "who": "",
    "lsblk": "disk sda\npart sda2\n",
    "dmesg": "[    0.000000] Spectre V1 : Mitigation: usercopy/swapgs barriers\n[    0.1] unrelated\n",
    "df": "Filesystem 1024-blocks Used Available Capacity Mounted on\n/dev/sda2 900000 400000 500000 45% /\n",
    "sync": "",
    "busctl": "a(ssssuu) 0\n",
}

_FORBIDDEN = 'echo "$0 $*" >>"$answers/forbidden"; exit 1'
_STAND_INS = {name: f'exec cat "$answers/{name}"' for name in ANSWERS} | {
    "depmod": ': >"$BOOTMATRIX_ROOT/lib/modules/$1/modules.dep"',
    "mkinitramfs": 'cd "$BOOTMATRIX_ROOT" && cat "lib/modules/$3/modules.dep" "boot/config-$3" >"$2"',
    "mount": 'eval "from=\\${$(($# - 1))} to=\\${$#}"; [ -d "$from" ] && rmdir "$to" && ln -s "$from" "$to"',
    "umount": 'rm "$1" && mkdir "$1"',
    "lsblk": '[ "$2" != PARTUUID ] && exec cat "$answers/lsblk"; echo "part-${3##*/}"',
    "reboot": _FORBIDDEN,
    "systemctl": f'[ "$1" != is-system-running ] || exec echo running\n'
    f'[ "$1" != --version ] || exec cat "$answers/systemd-version"\n{_FORBIDDEN}',
    "loginctl": 'for last; do :; done; exec cat "$answers/loginctl $last"',
}
_GRUB_PROBE = r"""
case $2 in */efi/.) exec cat "$answers/esp-${1#--target=}" ;; esac
exec cat "$answers/grub-probe-${1#--target=}"
"""
_BOOTCTL = rf"""
variable=$BOOTMATRIX_ROOT/{EFI_VARIABLE.format("LoaderEntryOneShot")}
case $* in
*list)
    read -r mark <"$answers/bootctl-mark"
    sed -n "s/^title \(.*\)/title: \1 $mark/p" \
        "${{SYSTEMD_ESP_PATH:-$BOOTMATRIX_ROOT/boot/efi}}"/loader/entries/* ;;
'set-oneshot ') rm -f "$variable" ;;
set-oneshot*) {{ printf '\007\0\0\0'; printf %s "$2" | sed 's/./&~/g' | tr '~' '\000'; }} >"$variable" ;;
*) exit 1 ;;
esac"""


@cache
def grub_programs():
    """The folder of the real grub-editenv and grub-script-check. It is fetched the first time."""
    from support.scripts import import_script

    return import_script("debian_package").unpacked("grub-common") / "usr/bin"


def install_tools(folder, answers, layout):
    """Nothing else of this machine is on that PATH, and what could stop a machine is a stand-in."""
    folder.mkdir()
    answers.mkdir()
    links = {name: _which(name) for name in _REAL.split()}
    stand_ins = dict(_STAND_INS)
    if layout.grub_folder:
        stand_ins[f"{layout.tools}-probe"] = _GRUB_PROBE
        for name in ("editenv", "script-check"):
            links[f"{layout.tools}-{name}"] = grub_programs() / f"grub-{name}"
    else:
        stand_ins["bootctl"] = _BOOTCTL
    for name, target in links.items():
        (folder / name).symlink_to(target)
    for name, text in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\nanswers={answers}\n{text}\n")
        (folder / name).chmod(0o755)
    more = {"grub-probe-fs": layout.file_system, "grub-probe-abstraction": layout.abstraction}
    more |= {"esp-fs": "fat\n", "esp-fs_uuid": "E5B0-0001\n", "esp-abstraction": "", "bootctl-mark": ""}
    more["systemd-version"] = "systemd 257 (257.8-1)\n+PAM +AUDIT\n"
    for name, text in (ANSWERS | more).items():
        (answers / name).write_text(text)


_which = cache(shutil.which)
